CREATE TABLE loans (id INTEGER PRIMARY KEY, status TEXT DEFAULT 'due');
INSERT INTO loans (id) VALUES (1), (2), (3), (4), (5), (6), (7), (8);
