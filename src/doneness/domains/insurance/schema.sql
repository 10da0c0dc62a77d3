CREATE TABLE customers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    born DATE NOT NULL
);
CREATE TABLE cards (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    last_four TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open',
    bank_declines BOOLEAN NOT NULL DEFAULT 0
);
CREATE TABLE areas (
    id TEXT PRIMARY KEY,
    postcode TEXT NOT NULL,
    yearly_loading MONEY TEXT
);
CREATE TABLE vehicles (
    id TEXT PRIMARY KEY,
    registration TEXT NOT NULL,
    model TEXT NOT NULL,
    year INTEGER NOT NULL,
    rating_group INTEGER NOT NULL,
    electric BOOLEAN NOT NULL DEFAULT 0,
    written_off BOOLEAN NOT NULL DEFAULT 0
);
CREATE TABLE finance_agreements (
    id TEXT PRIMARY KEY,
    vehicle_id TEXT NOT NULL REFERENCES vehicles (id),
    lender TEXT NOT NULL,
    balance MONEY TEXT NOT NULL,
    status TEXT NOT NULL
);
CREATE TABLE licences (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    born DATE NOT NULL,
    kind TEXT NOT NULL DEFAULT 'full',
    offences JSON TEXT NOT NULL DEFAULT '[]'
);
CREATE TABLE policies (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    vehicle_id TEXT NOT NULL REFERENCES vehicles (id),
    card_id TEXT NOT NULL REFERENCES cards (id),
    status TEXT NOT NULL DEFAULT 'active',
    plan TEXT NOT NULL DEFAULT 'standard',
    cover TEXT NOT NULL DEFAULT 'comprehensive',
    first_insured_on DATE NOT NULL,
    starts_on DATE NOT NULL,
    ends_on DATE NOT NULL,
    documents_sent_on DATE NOT NULL,
    yearly_premium MONEY TEXT NOT NULL,
    voluntary_excess MONEY TEXT NOT NULL,
    street TEXT NOT NULL,
    postcode TEXT NOT NULL,
    yearly_miles INTEGER NOT NULL,
    odometer_at_start INTEGER NOT NULL,
    no_claims_years INTEGER NOT NULL,
    no_claims_protected BOOLEAN NOT NULL DEFAULT 0,
    auto_renew BOOLEAN NOT NULL DEFAULT 1
);
CREATE TABLE drivers (
    id TEXT PRIMARY KEY,
    policy_id TEXT NOT NULL REFERENCES policies (id),
    licence_id TEXT NOT NULL REFERENCES licences (id),
    role TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'active',
    first_day DATE NOT NULL,
    last_day DATE,
    yearly_price MONEY TEXT
);
CREATE TABLE add_ons (
    id TEXT PRIMARY KEY,
    policy_id TEXT NOT NULL REFERENCES policies (id),
    kind TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'active',
    yearly_price MONEY TEXT NOT NULL,
    began_on DATE NOT NULL,
    last_used_on DATE
);
CREATE TABLE changes (
    id TEXT PRIMARY KEY,
    policy_id TEXT NOT NULL REFERENCES policies (id),
    yearly_difference MONEY TEXT NOT NULL,
    summary PROSE TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE payments (
    id TEXT PRIMARY KEY,
    policy_id TEXT NOT NULL REFERENCES policies (id),
    card_id TEXT NOT NULL REFERENCES cards (id),
    amount MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'paid',
    created_at INSTANT
);
CREATE TABLE refunds (
    id TEXT PRIMARY KEY,
    policy_id TEXT NOT NULL REFERENCES policies (id),
    card_id TEXT NOT NULL REFERENCES cards (id),
    amount MONEY TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE renewals (
    id TEXT PRIMARY KEY,
    policy_id TEXT NOT NULL REFERENCES policies (id),
    base_premium MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'offered',
    no_claims_years INTEGER,
    price MONEY TEXT
);
CREATE TABLE claims (
    id TEXT PRIMARY KEY,
    policy_id TEXT NOT NULL REFERENCES policies (id),
    kind TEXT NOT NULL,
    incident_on DATE NOT NULL,
    driver_id TEXT REFERENCES drivers (id),
    police_reference TEXT,
    excess MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open',
    fault TEXT NOT NULL DEFAULT 'pending',
    other_insurer TEXT,
    recovered BOOLEAN NOT NULL DEFAULT 0
);
CREATE TABLE assessments (
    id TEXT PRIMARY KEY,
    claim_id TEXT NOT NULL REFERENCES claims (id),
    kind TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    made_on DATE NOT NULL,
    details JSON TEXT
);
CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    reference TEXT NOT NULL,
    kind TEXT NOT NULL,
    received_on DATE NOT NULL,
    details JSON TEXT NOT NULL
);
CREATE TABLE exchange_rates (
    id TEXT PRIMARY KEY,
    currency TEXT NOT NULL,
    day DATE NOT NULL,
    dollars_per_unit TEXT NOT NULL
);
CREATE TABLE garages (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    miles_away INTEGER NOT NULL,
    approved BOOLEAN NOT NULL,
    handles_electric BOOLEAN NOT NULL,
    has_room BOOLEAN NOT NULL DEFAULT 1
);
CREATE TABLE repairs (
    id TEXT PRIMARY KEY,
    claim_id TEXT NOT NULL REFERENCES claims (id),
    garage_id TEXT NOT NULL REFERENCES garages (id),
    customer_pays MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'booked',
    ready_on DATE
);
CREATE TABLE hire_cars (
    id TEXT PRIMARY KEY,
    claim_id TEXT NOT NULL REFERENCES claims (id),
    days INTEGER NOT NULL,
    created_at INSTANT
);
CREATE TABLE payouts (
    id TEXT PRIMARY KEY,
    claim_id TEXT NOT NULL REFERENCES claims (id),
    payee_id TEXT NOT NULL,
    reason TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    created_at INSTANT
);
