-- +goose NO TRANSACTION
-- +goose Up

-- Values that the first columns cannot hold: a speed or latency with a fraction, as decimal text so
-- that no digit changes, and a status that is text. They stay null otherwise. No row is rewritten.

ALTER TABLE fcc_result_speed
    ADD COLUMN IF NOT EXISTS legacy_speed Nullable(String),
    ADD COLUMN IF NOT EXISTS legacy_status LowCardinality(Nullable(String));

ALTER TABLE fcc_result_latency
    ADD COLUMN IF NOT EXISTS legacy_latency Nullable(String),
    ADD COLUMN IF NOT EXISTS legacy_status LowCardinality(Nullable(String));

-- +goose Down

-- Nothing is dropped: these are records that must be kept.
