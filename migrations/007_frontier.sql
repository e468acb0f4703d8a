-- +goose Up

-- A slot's row is locked by whatever changes its links, and counts them.
-- One with an empty frontier has been cleared, and its links are being deleted.
CREATE TABLE frontier_slots (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    frontier TEXT NOT NULL,
    name     TEXT NOT NULL,
    queued   BIGINT NOT NULL DEFAULT 0,
    leased   BIGINT NOT NULL DEFAULT 0,
    done     BIGINT NOT NULL DEFAULT 0,
    failed   BIGINT NOT NULL DEFAULT 0,
    last_seq BIGINT NOT NULL DEFAULT 0,
    -- The last run to take the slot, which holds it until it ends.
    run_id   BIGINT NOT NULL DEFAULT 0,
    UNIQUE (frontier, name)
);
CREATE INDEX frontier_slots_by_run ON frontier_slots (run_id);

-- The state leads the key, so the head of a queue is found at once however many links are done.
-- This table and the next have no foreign key, whose check would slow every link.
CREATE TABLE frontier_links (
    slot_id     BIGINT NOT NULL,
    state       TEXT NOT NULL,
    priority    BIGINT NOT NULL,
    seq         BIGINT NOT NULL,
    fingerprint BLOB NOT NULL,
    qdata       BLOB,
    fdata       BLOB,
    -- The run that last read the link, and how many links it had read before.
    run_id      BIGINT NOT NULL DEFAULT 0,
    read_after  BIGINT NOT NULL DEFAULT 0,
    attempts    BIGINT NOT NULL DEFAULT 0,
    error       TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (slot_id, state, priority, seq)
) WITHOUT ROWID;

-- The hashes of a slot's fingerprints. They are written at random places, so the rows are kept small.
CREATE TABLE frontier_keys (
    slot_id BIGINT NOT NULL,
    key     BLOB NOT NULL,
    PRIMARY KEY (slot_id, key)
) WITHOUT ROWID;

-- Batches of a remote frontier, whose links were copied into a slot here.
CREATE TABLE frontier_copies (
    slot_id      BIGINT NOT NULL,
    key          BLOB NOT NULL,
    remote_id    BLOB NOT NULL,
    first_seq    BIGINT NOT NULL,
    last_seq     BIGINT NOT NULL,
    acknowledged BOOLEAN NOT NULL,
    PRIMARY KEY (slot_id, key)
);
CREATE INDEX frontier_copies_waiting ON frontier_copies (slot_id) WHERE NOT acknowledged;
