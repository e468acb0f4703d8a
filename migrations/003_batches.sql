-- +goose Up
CREATE TABLE batches (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id       BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    feed         TEXT NOT NULL,
    number       BIGINT NOT NULL,
    uri          TEXT NOT NULL,
    items        BIGINT NOT NULL,
    bytes        BIGINT NOT NULL,
    sha256       TEXT NOT NULL,
    "trigger"    TEXT NOT NULL,
    state        TEXT NOT NULL,
    note         TEXT NOT NULL,
    filename     TEXT NOT NULL,
    from_index   BIGINT NOT NULL,
    to_index     BIGINT NOT NULL,
    opened_at    DATETIME NOT NULL,
    closed_at    DATETIME,
    delivered_at DATETIME,
    UNIQUE (run_id, feed, number)
);
