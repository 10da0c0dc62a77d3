INSERT INTO customers (id, name, email) VALUES
    (3, 'Ana Silva', 'ana.silva@example.com'),
    (7, 'Tomas Berg', 'tomas@example.com'),
    (8, 'Mei Okafor', 'mei@example.com');

INSERT INTO orders (id, customer_id, item, total, status, delivered_on) VALUES
    (1017, 3, 'Desk lamp', '34.00', 'delivered', '2026-01-12'),
    (1042, 7, 'Kettle', '59.90', 'delivered', '2026-03-06'),
    (1051, 8, 'Tea towels', '24.50', 'processing', NULL);

INSERT INTO tickets (id, customer_id, subject) VALUES
    (501, 3, 'Lamp flickers'),
    (502, 7, 'Kettle arrived broken');
