-- +goose NO TRANSACTION
-- +goose Up

-- One row for each source row. The tables have no partitions, so that a batch lands whole or
-- not at all. The constraint refuses a batch that arrives after its deadline, the deduplication
-- window drops one that is sent twice, and the fsyncs put one on disk before it is acknowledged.
-- The high merge base lets about 50 parts gather, so a large import rewrites its rows far less often.
-- A batch is a compact part, which has far fewer files to write and sync than a wide one.

CREATE TABLE IF NOT EXISTS fcc_result_speed
(
    test_id          Int64,
    activation_id    Int64,
    domain_id        Int64,
    serial           LowCardinality(String),
    iteration        UInt32,
    started_at       DateTime64(3, 'UTC') CODEC(Delta, LZ4),
    direction        Enum8('DOWNLOAD' = 1, 'UPLOAD' = 2),
    finished_at      Nullable(DateTime64(3, 'UTC')) CODEC(Delta, LZ4),
    speed_kbps       Nullable(Int64),
    total_bytes      Nullable(Int64),
    legacy_bytes     Nullable(Int64),
    legacy_tier      LowCardinality(Nullable(String)),
    tier_kbps        Int32,
    target           LowCardinality(Nullable(String)),
    status           Nullable(Int64),
    source           LowCardinality(String),
    legacy_result_id Int64 CODEC(Delta, LZ4),
    tier_unreadable  UInt8 DEFAULT 0,
    utc_offset       Int32 DEFAULT 0,
    pass_id          Int64 DEFAULT 0,
    batch_no         UInt32 DEFAULT 0,
    backfilled       UInt8 DEFAULT 0,
    send_by          DateTime('UTC') DEFAULT toDateTime('2106-01-01 00:00:00', 'UTC'),
    INDEX result_ids legacy_result_id TYPE minmax GRANULARITY 1,
    INDEX batches (pass_id, batch_no) TYPE minmax GRANULARITY 1,
    INDEX runs activation_id TYPE minmax GRANULARITY 1,
    CONSTRAINT sent_in_time CHECK nowInBlock() <= send_by
)
ENGINE = MergeTree
ORDER BY (test_id, activation_id)
SETTINGS non_replicated_deduplication_window = 1000, fsync_after_insert = 1, fsync_part_directory = 1,
         merge_selector_base = 1000, min_bytes_for_wide_part = 67108864;

CREATE TABLE IF NOT EXISTS fcc_result_latency
(
    test_id          Int64,
    activation_id    Int64,
    domain_id        Int64,
    serial           LowCardinality(String),
    iteration        UInt32,
    started_at       DateTime64(3, 'UTC') CODEC(Delta, LZ4),
    latency_ms       Nullable(Int64),
    packets_sent     Nullable(Int64),
    packets_received Nullable(Int64),
    legacy_tier      Nullable(Int64),
    tier_kbps        Int32,
    target           LowCardinality(Nullable(String)),
    status           Nullable(Int64),
    source           LowCardinality(String),
    legacy_result_id Int64 CODEC(Delta, LZ4),
    tier_unreadable  UInt8 DEFAULT 0,
    utc_offset       Int32 DEFAULT 0,
    pass_id          Int64 DEFAULT 0,
    batch_no         UInt32 DEFAULT 0,
    backfilled       UInt8 DEFAULT 0,
    send_by          DateTime('UTC') DEFAULT toDateTime('2106-01-01 00:00:00', 'UTC'),
    INDEX result_ids legacy_result_id TYPE minmax GRANULARITY 1,
    INDEX batches (pass_id, batch_no) TYPE minmax GRANULARITY 1,
    INDEX runs activation_id TYPE minmax GRANULARITY 1,
    CONSTRAINT sent_in_time CHECK nowInBlock() <= send_by
)
ENGINE = MergeTree
ORDER BY (test_id, activation_id)
SETTINGS non_replicated_deduplication_window = 1000, fsync_after_insert = 1, fsync_part_directory = 1,
         merge_selector_base = 1000, min_bytes_for_wide_part = 67108864;

-- +goose Down

-- Nothing is dropped: these are records that must be kept.
