-- +goose Up
CREATE TABLE spiders (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    source      TEXT NOT NULL,
    version     BIGINT NOT NULL,
    created_at  DATETIME NOT NULL,
    updated_at  DATETIME NOT NULL
);

CREATE TABLE spider_versions (
    spider_id  BIGINT NOT NULL REFERENCES spiders ON DELETE CASCADE,
    version    BIGINT NOT NULL,
    source     TEXT NOT NULL,
    author     TEXT NOT NULL,
    created_at DATETIME NOT NULL,
    PRIMARY KEY (spider_id, version)
);

CREATE TABLE spider_feeds (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    spider_id      BIGINT NOT NULL REFERENCES spiders ON DELETE CASCADE,
    name           TEXT NOT NULL,
    uri            TEXT NOT NULL,
    format         TEXT NOT NULL,
    filter_types   TEXT,
    filter_where   TEXT NOT NULL,
    batch_items    BIGINT NOT NULL,
    batch_size     BIGINT NOT NULL,
    batch_duration BIGINT NOT NULL,
    batch_when     TEXT NOT NULL,
    UNIQUE (spider_id, name)
);

CREATE TABLE feed_plugins (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    spider_feed_id BIGINT NOT NULL REFERENCES spider_feeds ON DELETE CASCADE,
    "use"          TEXT NOT NULL,
    level          BIGINT,
    mtime          BIGINT,
    filename       TEXT NOT NULL,
    format         TEXT NOT NULL,
    preset         BIGINT,
    "check"        TEXT NOT NULL,
    process        TEXT NOT NULL,
    options        TEXT
);
CREATE INDEX feed_plugins_by_feed ON feed_plugins (spider_feed_id);
