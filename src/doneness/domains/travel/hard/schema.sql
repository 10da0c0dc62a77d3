ALTER TABLE customers ADD COLUMN master_booking_id TEXT NOT NULL DEFAULT '';
ALTER TABLE cards ADD COLUMN kind TEXT NOT NULL DEFAULT 'company';
ALTER TABLE flights ADD COLUMN airline TEXT NOT NULL DEFAULT '';
ALTER TABLE flights ADD COLUMN aircraft TEXT NOT NULL DEFAULT '';
ALTER TABLE segments ADD COLUMN ticket_number TEXT NOT NULL DEFAULT '';
ALTER TABLE stays ADD COLUMN traveller_id TEXT REFERENCES travellers (id);
ALTER TABLE stays ADD COLUMN board TEXT NOT NULL DEFAULT 'room_only';
ALTER TABLE history ADD COLUMN sender TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD COLUMN traveller_id TEXT REFERENCES travellers (id);
ALTER TABLE receipts ADD COLUMN merchant TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD COLUMN number TEXT NOT NULL DEFAULT '';
ALTER TABLE credits ADD COLUMN airline TEXT NOT NULL DEFAULT 'any';
CREATE TABLE contracts (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    plan TEXT NOT NULL,
    scheme TEXT NOT NULL,
    city TEXT NOT NULL,
    billing TEXT NOT NULL,
    renewal TEXT NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL
);
CREATE TABLE profile_entries (
    id TEXT PRIMARY KEY,
    traveller_id TEXT NOT NULL REFERENCES travellers (id),
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    since DATE NOT NULL
);
CREATE TABLE coupons (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    ticket_number TEXT NOT NULL,
    status TEXT NOT NULL,
    endorsement TEXT NOT NULL,
    exchanged_for TEXT
);
CREATE TABLE folios (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    hotel TEXT NOT NULL,
    guest TEXT NOT NULL,
    arrived TEXT NOT NULL,
    departed DATE NOT NULL,
    room_rate MONEY TEXT NOT NULL
);
