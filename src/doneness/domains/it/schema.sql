CREATE TABLE employees (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    badge TEXT NOT NULL,
    department TEXT NOT NULL,
    site TEXT NOT NULL,
    contractor BOOLEAN NOT NULL DEFAULT 0,
    status TEXT NOT NULL DEFAULT 'working',
    account TEXT NOT NULL DEFAULT 'active',
    legal_hold BOOLEAN NOT NULL DEFAULT 0,
    manager_id TEXT REFERENCES employees (id),
    delegate_id TEXT REFERENCES employees (id)
);
CREATE TABLE hr_records (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    kind TEXT NOT NULL,
    effective_on DATE NOT NULL,
    detail TEXT
);
CREATE TABLE trips (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    country TEXT NOT NULL,
    starts_on DATE NOT NULL,
    ends_on DATE NOT NULL,
    risk TEXT NOT NULL DEFAULT 'normal'
);
CREATE TABLE sign_ins (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    at INSTANT NOT NULL,
    country TEXT NOT NULL,
    result TEXT NOT NULL
);
CREATE TABLE account_events (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    kind TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE groups (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    level TEXT NOT NULL,
    department TEXT,
    owner_id TEXT NOT NULL REFERENCES employees (id),
    conflicts_with TEXT REFERENCES groups (id)
);
CREATE TABLE memberships (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    group_id TEXT NOT NULL REFERENCES groups (id),
    expires_on DATE
);
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    subject_id TEXT NOT NULL,
    approver_id TEXT NOT NULL REFERENCES employees (id),
    decision TEXT NOT NULL DEFAULT 'pending',
    decided_on DATE,
    max_days INTEGER
);
CREATE TABLE software (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    edition TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'approved',
    alternative_id TEXT REFERENCES software (id),
    yearly_price MONEY TEXT NOT NULL,
    renews_on DATE NOT NULL,
    seats INTEGER NOT NULL
);
CREATE TABLE licences (
    id TEXT PRIMARY KEY,
    software_id TEXT NOT NULL REFERENCES software (id),
    employee_id TEXT NOT NULL REFERENCES employees (id),
    last_used_on DATE
);
CREATE TABLE devices (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    model TEXT NOT NULL,
    owner TEXT NOT NULL DEFAULT 'company',
    pool TEXT,
    site TEXT NOT NULL,
    memory_gb INTEGER,
    encrypted BOOLEAN NOT NULL DEFAULT 1,
    price MONEY TEXT,
    bought_on DATE,
    warranty_until DATE,
    status TEXT NOT NULL,
    holder_id TEXT REFERENCES employees (id),
    assigned_on DATE,
    due_on DATE
);
CREATE TABLE authenticators (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    kind TEXT NOT NULL,
    device_id TEXT REFERENCES devices (id),
    added_on DATE NOT NULL,
    status TEXT NOT NULL DEFAULT 'active'
);
CREATE TABLE device_commands (
    id TEXT PRIMARY KEY,
    device_id TEXT NOT NULL REFERENCES devices (id),
    command TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE repairs (
    id TEXT PRIMARY KEY,
    device_id TEXT NOT NULL REFERENCES devices (id),
    provider TEXT NOT NULL,
    accident BOOLEAN NOT NULL,
    created_at INSTANT
);
CREATE TABLE charges (
    id TEXT PRIMARY KEY,
    department TEXT NOT NULL,
    reference TEXT NOT NULL,
    amount MONEY TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE mailboxes (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    quota_gb INTEGER NOT NULL,
    used_gb INTEGER NOT NULL,
    older_gb INTEGER NOT NULL,
    archive BOOLEAN NOT NULL DEFAULT 0
);
CREATE TABLE mail_rules (
    id TEXT PRIMARY KEY,
    employee_id TEXT NOT NULL REFERENCES employees (id),
    name TEXT NOT NULL,
    forwards_to TEXT
);
CREATE TABLE folders (
    id TEXT PRIMARY KEY,
    path TEXT NOT NULL,
    group_id TEXT NOT NULL REFERENCES groups (id),
    last_edited_at INSTANT NOT NULL
);
CREATE TABLE backups (
    id TEXT PRIMARY KEY,
    folder_id TEXT NOT NULL REFERENCES folders (id),
    taken_at INSTANT NOT NULL,
    status TEXT NOT NULL
);
CREATE TABLE restores (
    id TEXT PRIMARY KEY,
    backup_id TEXT NOT NULL REFERENCES backups (id),
    destination TEXT NOT NULL,
    created_at INSTANT
);
CREATE TABLE incidents (
    id TEXT PRIMARY KEY,
    service TEXT NOT NULL,
    sites JSON TEXT NOT NULL,
    cause TEXT NOT NULL,
    status TEXT NOT NULL,
    fixed_at INSTANT
);
CREATE TABLE incident_reports (
    id TEXT PRIMARY KEY,
    incident_id TEXT NOT NULL REFERENCES incidents (id),
    employee_id TEXT NOT NULL REFERENCES employees (id)
);
