-- +goose Up

-- For one spider's runs in one status, however many it has in others, and however many other spiders have.
-- The last two columns let what a deletion would lose be counted without reading the runs.
CREATE INDEX runs_by_spider_and_status ON runs (spider, status, id, items, ended_at);
