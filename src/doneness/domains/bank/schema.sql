CREATE TABLE customers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    born DATE NOT NULL,
    street TEXT NOT NULL,
    city TEXT NOT NULL,
    postcode TEXT NOT NULL,
    phone_changed_on DATE,
    plan TEXT NOT NULL DEFAULT 'standard',
    premium_since DATE,
    renews_on DATE,
    extra_care BOOLEAN NOT NULL DEFAULT 0,
    status TEXT NOT NULL DEFAULT 'active'
);
CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open',
    brought_forward MONEY TEXT NOT NULL,
    overdraft_limit MONEY TEXT NOT NULL DEFAULT '0.00',
    yearly_rate_percent TEXT,
    opened_on DATE NOT NULL,
    matures_on DATE
);
CREATE TABLE cards (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    last_four TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'active',
    last_frozen_by TEXT
);
CREATE TABLE card_orders (
    id TEXT PRIMARY KEY,
    card_id TEXT NOT NULL REFERENCES cards (id),
    reason TEXT NOT NULL,
    delivery TEXT NOT NULL,
    postcode TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'printing',
    created_at INSTANT
);
CREATE TABLE merchant_blocks (
    id TEXT PRIMARY KEY,
    card_id TEXT NOT NULL REFERENCES cards (id),
    merchant TEXT NOT NULL
);
CREATE TABLE transactions (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    kind TEXT NOT NULL,
    counterparty TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    status TEXT NOT NULL,
    card_id TEXT REFERENCES cards (id),
    method TEXT,
    foreign_amount TEXT,
    merchant_reference TEXT,
    refund_of TEXT,
    mandate_id TEXT,
    created_at INSTANT
);
CREATE TABLE disputes (
    id TEXT PRIMARY KEY,
    transaction_id TEXT NOT NULL REFERENCES transactions (id),
    reason TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open',
    created_at INSTANT
);
CREATE TABLE registered_names (
    id TEXT PRIMARY KEY,
    account_number TEXT NOT NULL,
    name TEXT NOT NULL
);
CREATE TABLE payees (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    name TEXT NOT NULL,
    account_number TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'active'
);
CREATE TABLE transfers (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    payee_id TEXT NOT NULL REFERENCES payees (id),
    amount MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'sent',
    recovered MONEY TEXT,
    warning_ignored BOOLEAN NOT NULL DEFAULT 0,
    with_clearing BOOLEAN NOT NULL DEFAULT 0,
    created_at INSTANT
);
CREATE TABLE recalls (
    id TEXT PRIMARY KEY,
    transfer_id TEXT NOT NULL REFERENCES transfers (id),
    created_at INSTANT
);
CREATE TABLE moves (
    id TEXT PRIMARY KEY,
    from_account_id TEXT NOT NULL REFERENCES accounts (id),
    to_account_id TEXT NOT NULL REFERENCES accounts (id),
    amount MONEY TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE standing_orders (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    payee_id TEXT NOT NULL REFERENCES payees (id),
    label TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    next_on DATE NOT NULL,
    status TEXT NOT NULL DEFAULT 'active'
);
CREATE TABLE mandates (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    company TEXT NOT NULL,
    notified_amount MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'active',
    cancelled_on DATE
);
CREATE TABLE credits (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    amount MONEY TEXT NOT NULL,
    reason TEXT NOT NULL,
    memo PROSE TEXT,
    created_at INSTANT
);
CREATE TABLE fees (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    amount MONEY TEXT NOT NULL,
    reason TEXT NOT NULL,
    caused_by TEXT,
    created_at INSTANT
);
