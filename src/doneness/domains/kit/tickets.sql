CREATE TABLE tickets (
    id TEXT PRIMARY KEY,
    requester_id TEXT NOT NULL REFERENCES {people} (id),
    category TEXT NOT NULL,
    reference TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open',
    priority TEXT NOT NULL DEFAULT 'normal',
    subject PROSE TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE ticket_notes (
    id TEXT PRIMARY KEY,
    ticket_id TEXT NOT NULL REFERENCES tickets (id),
    body PROSE TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE handoffs (
    id TEXT PRIMARY KEY,
    ticket_id TEXT NOT NULL REFERENCES tickets (id),
    team TEXT NOT NULL,
    summary PROSE TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE emails (
    id TEXT PRIMARY KEY,
    recipient_id TEXT NOT NULL REFERENCES {people} (id),
    address TEXT NOT NULL,
    template TEXT NOT NULL,
    reference TEXT NOT NULL,
    created_at INSTANT
);
