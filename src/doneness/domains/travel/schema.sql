CREATE TABLE customers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    postcode TEXT NOT NULL,
    tier TEXT NOT NULL DEFAULT 'standard'
);
CREATE TABLE cards (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    last_four TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open'
);
CREATE TABLE travellers (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    name TEXT NOT NULL,
    born DATE NOT NULL,
    passport_number TEXT NOT NULL,
    passport_expires DATE NOT NULL
);
CREATE TABLE airports (
    id TEXT PRIMARY KEY,
    city TEXT NOT NULL,
    utc_offset INTEGER NOT NULL,
    passport_days INTEGER NOT NULL
);
CREATE TABLE flights (
    id TEXT PRIMARY KEY,
    origin TEXT NOT NULL REFERENCES airports (id),
    destination TEXT NOT NULL REFERENCES airports (id),
    departs TEXT NOT NULL,
    arrives TEXT NOT NULL,
    distance_km INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'scheduled',
    actually_departed TEXT,
    actually_arrived TEXT,
    cause TEXT,
    seats_left INTEGER NOT NULL,
    oversold BOOLEAN NOT NULL DEFAULT 0,
    basic_fare MONEY TEXT NOT NULL,
    standard_fare MONEY TEXT NOT NULL,
    flex_fare MONEY TEXT NOT NULL
);
CREATE TABLE bookings (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    card_id TEXT NOT NULL REFERENCES cards (id),
    booked_at INSTANT NOT NULL,
    protection BOOLEAN NOT NULL DEFAULT 0
);
CREATE TABLE segments (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    traveller_id TEXT NOT NULL REFERENCES travellers (id),
    flight_id TEXT NOT NULL REFERENCES flights (id),
    fare_type TEXT NOT NULL,
    fare MONEY TEXT NOT NULL,
    taxes MONEY TEXT NOT NULL,
    bags INTEGER NOT NULL DEFAULT 0,
    bag_fees MONEY TEXT NOT NULL DEFAULT '0.00',
    issued_to TEXT NOT NULL,
    issued_passport TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'booked'
);
CREATE TABLE hotels (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    airport TEXT NOT NULL REFERENCES airports (id),
    currency TEXT NOT NULL
);
CREATE TABLE hotel_nights (
    id TEXT PRIMARY KEY,
    hotel_id TEXT NOT NULL REFERENCES hotels (id),
    night_of DATE NOT NULL,
    rate MONEY TEXT NOT NULL,
    rooms_left INTEGER NOT NULL
);
CREATE TABLE stays (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    hotel_id TEXT NOT NULL REFERENCES hotels (id),
    check_in DATE NOT NULL,
    check_out DATE NOT NULL,
    rate_type TEXT NOT NULL,
    nightly_rate MONEY TEXT NOT NULL,
    exchange_rate TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'booked'
);
CREATE TABLE rentals (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    airport TEXT NOT NULL REFERENCES airports (id),
    driver_id TEXT NOT NULL REFERENCES travellers (id),
    car_class TEXT NOT NULL,
    pick_up TEXT NOT NULL,
    drop_off TEXT NOT NULL,
    daily_rate MONEY TEXT NOT NULL,
    paid MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'booked'
);
CREATE TABLE exchange_rates (
    id TEXT PRIMARY KEY,
    currency TEXT NOT NULL,
    day DATE NOT NULL,
    dollars_per_unit TEXT NOT NULL
);
CREATE TABLE history (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    day DATE NOT NULL,
    event TEXT NOT NULL
);
CREATE TABLE certificates (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    traveller_id TEXT NOT NULL REFERENCES travellers (id),
    kind TEXT NOT NULL,
    dated DATE NOT NULL,
    status TEXT NOT NULL
);
CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    kind TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    currency TEXT NOT NULL,
    spent_on DATE NOT NULL,
    status TEXT NOT NULL DEFAULT 'submitted'
);
CREATE TABLE rival_offers (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    hotel_id TEXT NOT NULL REFERENCES hotels (id),
    check_in DATE NOT NULL,
    check_out DATE NOT NULL,
    rate_type TEXT NOT NULL,
    total MONEY TEXT NOT NULL,
    fees MONEY TEXT NOT NULL,
    currency TEXT NOT NULL
);
CREATE TABLE supplier_requests (
    id TEXT PRIMARY KEY,
    stay_id TEXT NOT NULL REFERENCES stays (id),
    kind TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'asked',
    granted_percent INTEGER,
    created_at INSTANT
);
CREATE TABLE credits (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    traveller_id TEXT NOT NULL REFERENCES travellers (id),
    amount MONEY TEXT NOT NULL,
    expires_on DATE NOT NULL,
    times_extended INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE payments (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    source_id TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE refunds (
    id TEXT PRIMARY KEY,
    booking_id TEXT NOT NULL REFERENCES bookings (id),
    card_id TEXT NOT NULL REFERENCES cards (id),
    amount MONEY TEXT NOT NULL,
    description PROSE TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'sent',
    created_at INSTANT
);
