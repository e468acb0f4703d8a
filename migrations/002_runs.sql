-- +goose Up

-- A run names its spider and does not refer to it: runs from the command line have none saved.
CREATE TABLE runs (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    spider      TEXT NOT NULL,
    status      TEXT NOT NULL,
    reason      TEXT NOT NULL,
    message     TEXT NOT NULL,
    kind        TEXT NOT NULL,
    origin      TEXT NOT NULL,
    parent_id   BIGINT,
    params      TEXT NOT NULL,
    options     TEXT NOT NULL,
    pages       BIGINT NOT NULL,
    items       BIGINT NOT NULL,
    errors      BIGINT NOT NULL,
    extracted   BIGINT NOT NULL,
    pending     BIGINT NOT NULL,
    stored      BIGINT NOT NULL,
    gone        BIGINT NOT NULL,
    barred      BIGINT NOT NULL,
    duplicates  BIGINT NOT NULL,
    offsite     BIGINT NOT NULL,
    retries     BIGINT NOT NULL,
    bytes       BIGINT NOT NULL,
    complete    BOOLEAN NOT NULL,
    incomplete  TEXT NOT NULL,
    drift       TEXT NOT NULL,
    created_at  DATETIME NOT NULL,
    started_at  DATETIME,
    ended_at    DATETIME,
    control     TEXT NOT NULL,
    worker      TEXT NOT NULL,
    lease_token BIGINT NOT NULL,
    lease_until DATETIME,
    crashes     BIGINT NOT NULL,
    report      TEXT NOT NULL,
    definition  TEXT NOT NULL
);
CREATE INDEX runs_by_spider ON runs (spider, id);
CREATE INDEX runs_by_status ON runs (status, id);

-- What the engine needs to resume, a row for each part that keeps state.
CREATE TABLE run_states (
    run_id BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    part   TEXT NOT NULL,
    state  BLOB NOT NULL,
    PRIMARY KEY (run_id, part)
);

-- Requests that are not done. A request's done mark is the removal of its row.
CREATE TABLE pending_requests (
    run_id   BIGINT NOT NULL,
    host     TEXT NOT NULL,
    priority BIGINT NOT NULL,
    seq      BIGINT NOT NULL,
    request  BLOB NOT NULL,
    PRIMARY KEY (run_id, host, priority, seq)
) WITHOUT ROWID;

CREATE TABLE failed_requests (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id  BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    request TEXT NOT NULL,
    visit   TEXT NOT NULL
);
CREATE INDEX failed_requests_by_run ON failed_requests (run_id, id);

-- Sets and maps too large for memory: the seen requests, and the keys of unique and diff.
-- This table and pending_requests have no foreign key, whose check would slow every page.
CREATE TABLE run_keys (
    run_id BIGINT NOT NULL,
    space  TEXT NOT NULL,
    key    BLOB NOT NULL,
    value  BLOB,
    PRIMARY KEY (run_id, space, key)
) WITHOUT ROWID;

-- Items and visits, many to a row, compressed with s2. Entries are numbered from 0 in each kind.
CREATE TABLE chunks (
    run_id     BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind       TEXT NOT NULL,
    from_index BIGINT NOT NULL,
    to_index   BIGINT NOT NULL,
    data       BLOB NOT NULL,
    PRIMARY KEY (run_id, kind, to_index)
);

CREATE TABLE samples (
    run_id BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    second BIGINT NOT NULL,
    pages  BIGINT NOT NULL,
    items  BIGINT NOT NULL,
    errors BIGINT NOT NULL,
    PRIMARY KEY (run_id, second)
) WITHOUT ROWID;

CREATE TABLE log_lines (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id  BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    at      DATETIME NOT NULL,
    level   TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX log_lines_by_run ON log_lines (run_id, id);
