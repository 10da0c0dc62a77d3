ALTER TABLE employees ADD COLUMN programme TEXT;
ALTER TABLE groups ADD COLUMN nested_in TEXT REFERENCES groups (id);
ALTER TABLE memberships ADD COLUMN granted_on DATE;
ALTER TABLE memberships ADD COLUMN last_used_on DATE;
ALTER TABLE software ADD COLUMN features JSON TEXT;
ALTER TABLE licences ADD COLUMN term_began_on DATE;
ALTER TABLE devices ADD COLUMN serial TEXT;
ALTER TABLE devices ADD COLUMN last_holder_id TEXT REFERENCES employees (id);
ALTER TABLE repairs ADD COLUMN new_serial TEXT;
CREATE TABLE credits (
    id TEXT PRIMARY KEY,
    department TEXT NOT NULL,
    reference TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE engagements (
    id TEXT PRIMARY KEY,
    email TEXT NOT NULL,
    department TEXT NOT NULL,
    site TEXT NOT NULL,
    employer TEXT NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE
);
CREATE TABLE enrolments (
    id TEXT PRIMARY KEY,
    serial TEXT NOT NULL,
    site TEXT NOT NULL,
    signed_in TEXT NOT NULL,
    checked_in_on DATE NOT NULL
);
CREATE TABLE equipment_requests (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    item TEXT NOT NULL,
    supplier TEXT NOT NULL,
    price MONEY TEXT NOT NULL,
    points INTEGER NOT NULL,
    status TEXT NOT NULL,
    decided_on DATE
);
CREATE TABLE site_moves (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    site TEXT NOT NULL,
    created_at INSTANT
);
