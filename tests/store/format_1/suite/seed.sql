CREATE TABLE rides (id INTEGER PRIMARY KEY, status TEXT NOT NULL, updated_at TEXT);
CREATE TABLE charges (
    id INTEGER PRIMARY KEY, ride_id INTEGER REFERENCES rides, amount TEXT NOT NULL, note TEXT
);
INSERT INTO rides VALUES (1, 'open', NULL), (2, 'open', NULL);
