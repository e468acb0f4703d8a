-- +goose Up

-- The enabled schedules of saved spiders. One that follows another spider has no times.
CREATE TABLE timers (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    spider_id BIGINT NOT NULL REFERENCES spiders ON DELETE CASCADE,
    schedule  TEXT NOT NULL,
    follows   TEXT NOT NULL,
    since     DATETIME NOT NULL,
    due_at    DATETIME,
    fire_at   DATETIME
);

-- Notifications. A row stays once it is sent, so that no event is announced twice.
CREATE TABLE notices (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id   BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    batch_id BIGINT NOT NULL,
    event    TEXT NOT NULL,
    rule     BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at   DATETIME,
    UNIQUE (run_id, batch_id, event, rule)
);
CREATE INDEX notices_by_time ON notices (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE workers (
    name       TEXT PRIMARY KEY,
    version    TEXT NOT NULL,
    max_runs   BIGINT NOT NULL,
    started_at DATETIME NOT NULL,
    seen_at    DATETIME NOT NULL
) WITHOUT ROWID;

-- The parts of a run that retention has removed.
CREATE TABLE expired_parts (
    run_id BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    part   TEXT NOT NULL,
    PRIMARY KEY (run_id, part)
) WITHOUT ROWID;
