CREATE TABLE customers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    postcode TEXT NOT NULL,
    tier TEXT NOT NULL DEFAULT 'standard',
    status TEXT NOT NULL DEFAULT 'active'
);
CREATE TABLE addresses (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    street TEXT NOT NULL,
    city TEXT NOT NULL,
    postcode TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE payment_methods (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    kind TEXT NOT NULL,
    last_four TEXT,
    status TEXT NOT NULL DEFAULT 'open',
    opening_balance MONEY TEXT
);
CREATE TABLE products (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    option TEXT NOT NULL,
    price MONEY TEXT NOT NULL,
    stock INTEGER NOT NULL,
    bulky BOOLEAN NOT NULL DEFAULT 0,
    final_sale BOOLEAN NOT NULL DEFAULT 0,
    warranty_days INTEGER NOT NULL DEFAULT 365,
    recall TEXT
);
CREATE TABLE promotions (
    id TEXT PRIMARY KEY,
    code TEXT NOT NULL,
    percent INTEGER NOT NULL,
    minimum_spend MONEY TEXT NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL
);
CREATE TABLE orders (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    address_id TEXT NOT NULL REFERENCES addresses (id),
    status TEXT NOT NULL,
    placed_on DATE NOT NULL,
    shipping TEXT NOT NULL,
    shipping_fee MONEY TEXT NOT NULL,
    promotion_code TEXT,
    discount_percent INTEGER NOT NULL DEFAULT 0,
    packed BOOLEAN NOT NULL DEFAULT 0
);
CREATE TABLE parcels (
    id TEXT PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders (id),
    status TEXT NOT NULL,
    promised_on DATE NOT NULL,
    last_scan_on DATE NOT NULL,
    last_scan TEXT NOT NULL,
    delivered_on DATE,
    signed_by TEXT
);
CREATE TABLE order_items (
    id TEXT PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders (id),
    product_id TEXT NOT NULL REFERENCES products (id),
    parcel_id TEXT REFERENCES parcels (id),
    quantity INTEGER NOT NULL,
    unit_price MONEY TEXT NOT NULL,
    batch TEXT,
    status TEXT NOT NULL DEFAULT 'active'
);
CREATE TABLE payments (
    id TEXT PRIMARY KEY,
    reference TEXT NOT NULL,
    payment_method_id TEXT NOT NULL REFERENCES payment_methods (id),
    amount MONEY TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'captured',
    created_at INSTANT
);
CREATE TABLE refunds (
    id TEXT PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders (id),
    payment_method_id TEXT NOT NULL REFERENCES payment_methods (id),
    amount MONEY TEXT NOT NULL,
    reason TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'sent',
    remark PROSE TEXT,
    created_at INSTANT
);
CREATE TABLE vouchers (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    amount MONEY TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE traces (
    id TEXT PRIMARY KEY,
    parcel_id TEXT NOT NULL REFERENCES parcels (id),
    status TEXT NOT NULL DEFAULT 'open',
    created_at INSTANT
);
CREATE TABLE returns (
    id TEXT PRIMARY KEY,
    item_id TEXT NOT NULL REFERENCES order_items (id),
    quantity INTEGER NOT NULL,
    reason TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'awaiting',
    quantity_received INTEGER,
    condition TEXT,
    created_at INSTANT
);
CREATE TABLE replacements (
    id TEXT PRIMARY KEY,
    item_id TEXT NOT NULL REFERENCES order_items (id),
    quantity INTEGER NOT NULL,
    address_id TEXT NOT NULL REFERENCES addresses (id),
    created_at INSTANT
);
CREATE TABLE subscriptions (
    id TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers (id),
    payment_method_id TEXT NOT NULL REFERENCES payment_methods (id),
    goods TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'active',
    interval_days INTEGER NOT NULL,
    next_delivery_on DATE NOT NULL,
    deliveries_made INTEGER NOT NULL,
    welcome_discount MONEY TEXT NOT NULL
);
