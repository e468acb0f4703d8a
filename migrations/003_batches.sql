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
    file_key     TEXT NOT NULL,
    from_index   BIGINT NOT NULL,
    to_index     BIGINT NOT NULL,
    opened_at    DATETIME NOT NULL,
    closed_at    DATETIME,
    delivered_at DATETIME,
    UNIQUE (run_id, feed, number)
);
CREATE INDEX batches_by_run ON batches (run_id, id);
CREATE INDEX batches_by_state ON batches (run_id, feed, state, id);

CREATE TABLE feed_stats (
    run_id      BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    feed        TEXT NOT NULL,
    accepted    BIGINT NOT NULL,
    rejected    BIGINT NOT NULL,
    errors      BIGINT NOT NULL,
    first_error TEXT NOT NULL,
    warnings    TEXT,
    settled     TEXT NOT NULL,
    PRIMARY KEY (run_id, feed)
);
