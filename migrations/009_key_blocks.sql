-- +goose Up

-- Sets and maps too large for memory: the seen requests, the keys of unique and diff, and downloads.
-- A space is a log of blocks, numbered from 1, so that a checkpoint only appends. Keys has 16 bytes for each entry.
-- With one key, data is its value. With more, it is each value after its length, compressed with s2.
-- There is no foreign key, because a run's blocks are too many to delete in one transaction.
CREATE TABLE key_blocks (
    run_id BIGINT NOT NULL,
    space  TEXT NOT NULL,
    number BIGINT NOT NULL,
    keys   BLOB NOT NULL,
    data   BLOB,
    PRIMARY KEY (run_id, space, number)
);

INSERT INTO key_blocks (run_id, space, number, keys, data)
SELECT run_id, space, ROW_NUMBER() OVER (PARTITION BY run_id, space ORDER BY key), key, value FROM run_keys;

DROP TABLE run_keys;
