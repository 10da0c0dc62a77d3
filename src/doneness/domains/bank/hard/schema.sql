CREATE TABLE earlier_plans (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    plan TEXT NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL
);
CREATE TABLE memberships (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    scheme TEXT NOT NULL,
    joined_on DATE NOT NULL,
    left_on DATE
);
CREATE TABLE plans (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL
);
CREATE TABLE merchants (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    network_number TEXT NOT NULL,
    category TEXT NOT NULL,
    since DATE NOT NULL
);
CREATE TABLE authorisations (
    id TEXT PRIMARY KEY,
    card_id TEXT NOT NULL REFERENCES cards (id),
    merchant_reference TEXT NOT NULL,
    held MONEY TEXT,
    authorised_at INSTANT NOT NULL
);
CREATE TABLE debit_notices (
    id TEXT PRIMARY KEY,
    mandate_id TEXT NOT NULL REFERENCES mandates (id),
    amount MONEY TEXT NOT NULL,
    sent_on DATE NOT NULL
);
