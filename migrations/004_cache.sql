-- +goose Up
-- Spiders are named, not referenced, because `trawl run` caches for a definition that is only a file.
CREATE TABLE cached_pages (
    spider    TEXT NOT NULL,
    request   BLOB NOT NULL,
    stored_at DATETIME NOT NULL,
    data      BLOB NOT NULL,
    PRIMARY KEY (spider, request)
);
CREATE INDEX cached_pages_by_age ON cached_pages (stored_at);
