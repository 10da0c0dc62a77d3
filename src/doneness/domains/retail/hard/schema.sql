ALTER TABLE customers ADD COLUMN trade TEXT;
ALTER TABLE addresses ADD COLUMN kind TEXT NOT NULL DEFAULT 'premises';
ALTER TABLE products ADD COLUMN department TEXT;
ALTER TABLE products ADD COLUMN maker TEXT;
ALTER TABLE products ADD COLUMN litres INTEGER;
ALTER TABLE products ADD COLUMN reserved INTEGER NOT NULL DEFAULT 0;
ALTER TABLE promotions ADD COLUMN departments TEXT NOT NULL DEFAULT 'all';
ALTER TABLE orders ADD COLUMN channel TEXT;
ALTER TABLE orders ADD COLUMN checkout TEXT;
ALTER TABLE orders ADD COLUMN subscription_id TEXT;
ALTER TABLE order_items ADD COLUMN loaned_with TEXT;
ALTER TABLE parcels ADD COLUMN carrier TEXT;
ALTER TABLE parcels ADD COLUMN first_attempt_on DATE;
ALTER TABLE returns ADD COLUMN label TEXT;
CREATE TABLE standings (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    tier TEXT NOT NULL,
    scheme TEXT NOT NULL,
    first_day DATE NOT NULL
);
CREATE TABLE list_prices (
    id TEXT PRIMARY KEY,
    product_id TEXT NOT NULL REFERENCES products (id),
    price MONEY TEXT NOT NULL,
    first_day DATE NOT NULL
);
CREATE TABLE account_notes (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    sender TEXT NOT NULL,
    body TEXT NOT NULL,
    written_on DATE NOT NULL
);
CREATE TABLE invoices (
    id TEXT PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders (id),
    amount MONEY TEXT NOT NULL,
    status TEXT NOT NULL,
    issued_on DATE NOT NULL,
    due_on DATE NOT NULL,
    paid_on DATE
);
CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    label TEXT NOT NULL,
    depot TEXT NOT NULL,
    kind TEXT NOT NULL,
    units INTEGER NOT NULL,
    grade TEXT NOT NULL,
    logged_on DATE NOT NULL
);
CREATE TABLE card_events (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    checkout TEXT NOT NULL,
    kind TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    logged_on DATE NOT NULL
);
CREATE TABLE credit_notes (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    amount MONEY TEXT NOT NULL,
    reason TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE carrier_exclusions (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    carrier TEXT NOT NULL,
    created_at INSTANT
);
