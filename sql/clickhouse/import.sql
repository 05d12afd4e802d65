-- The statements of an import. {table} is fcc_result_speed or fcc_result_latency. The platform's live
-- campaigns share both, so every read filters on source.

-- name: GetServerTime
-- Returns the server time from which deadlines are computed. Once per batch.
SELECT toInt64(toUnixTimestamp(now()));

-- name: InsertSpeed
-- One block per batch, sent with async_insert = 0 and an insert_deduplication_token.
INSERT INTO fcc_result_speed (
    test_id, activation_id, domain_id, serial, iteration, started_at, utc_offset, tier_kbps, tier_unreadable,
    target, status, legacy_status, source, legacy_result_id, pass_id, batch_no, backfilled, send_by,
    direction, finished_at, speed_kbps, legacy_speed, total_bytes, legacy_bytes, legacy_tier);

-- name: InsertLatency
-- As InsertSpeed.
INSERT INTO fcc_result_latency (
    test_id, activation_id, domain_id, serial, iteration, started_at, utc_offset, tier_kbps, tier_unreadable,
    target, status, legacy_status, source, legacy_result_id, pass_id, batch_no, backfilled, send_by,
    latency_ms, legacy_latency, packets_sent, packets_received, legacy_tier);

-- name: SyncReplica
-- On a replicated table, before each read below and on the same connection: waits for every
-- insert that another replica has acknowledged.
SYSTEM SYNC REPLICA {table:Identifier} LIGHTWEIGHT;

-- name: GetBatchStatsSpeed
-- Returns a batch's counters and last row. Only after an insert with an unknown outcome. Reads that
-- batch by index. The last row's time is the source's local time, in seconds since 1900.
SELECT toInt64(count()), toInt64(sum(tier_unreadable)), toInt64(countIf(total_bytes IS NULL AND legacy_bytes IS NOT NULL)),
       max((intDiv(toUnixTimestamp64Milli(started_at) + 2208988800000, 1000) + utc_offset, legacy_result_id)).1,
       max((intDiv(toUnixTimestamp64Milli(started_at) + 2208988800000, 1000) + utc_offset, legacy_result_id)).2
FROM fcc_result_speed
WHERE source = 'LEGACY_ETL' AND pass_id = {pass:Int64} AND batch_no = {batch:UInt32};

-- name: GetBatchStatsLatency
-- As GetBatchStatsSpeed.
SELECT toInt64(count()), toInt64(sum(tier_unreadable)), toInt64(0),
       max((intDiv(toUnixTimestamp64Milli(started_at) + 2208988800000, 1000) + utc_offset, legacy_result_id)).1,
       max((intDiv(toUnixTimestamp64Milli(started_at) + 2208988800000, 1000) + utc_offset, legacy_result_id)).2
FROM fcc_result_latency
WHERE source = 'LEGACY_ETL' AND pass_id = {pass:Int64} AND batch_no = {batch:UInt32};

-- name: ListBatchIDs
-- The ids of a batch that was rebuilt. Only after an insert with an unknown outcome. Reads that batch by index.
SELECT legacy_result_id
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id = {pass:Int64} AND batch_no = {batch:UInt32};

-- name: ListStoredSpans
-- Counts the stored ids in 1,024 buckets of the source's id range, to find the buckets with gaps.
-- Once per attempt, and again within a bucket of over 500,000 rows that has gaps. Reads the id column.
SELECT min(legacy_result_id) AS first_id, max(legacy_result_id), toInt64(count())
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND legacy_result_id >= {first:Int64} AND legacy_result_id <= {last:Int64}
GROUP BY toUInt16(intDiv(toUInt64(legacy_result_id - {first:Int64}), {step:UInt64}))
ORDER BY first_id;

-- name: ListStoredRanges
-- The ranges of consecutive ids among at most 500,000 rows. Once per bucket that has gaps. Reads by index.
SELECT first_id, last_id
FROM (SELECT arraySort(groupArray(legacy_result_id)) AS ids,
             arrayMap(step -> step != 0 AND step != 1, arrayPopFront(arrayDifference(ids))) AS gaps
      FROM {table:Identifier}
      WHERE source = 'LEGACY_ETL' AND legacy_result_id >= {first:Int64} AND legacy_result_id <= {last:Int64}
      HAVING count() > 0)
ARRAY JOIN arrayFilter((id, gap) -> gap, ids, arrayPushFront(gaps, 1)) AS first_id,
           arrayFilter((id, gap) -> gap, ids, arrayPushBack(gaps, 1)) AS last_id;

-- name: ListMaxIterationsSpeed
-- The maximum iteration in activations that already have rows. About once per attempt, and once per
-- batch in a backfill. Reads those activations by index.
SELECT activation_id, serial, toUInt8(direction), max(iteration)
FROM fcc_result_speed
WHERE source = 'LEGACY_ETL' AND activation_id IN {activations:Array(Int64)}
GROUP BY activation_id, serial, direction;

-- name: ListMaxIterationsLatency
-- As ListMaxIterationsSpeed.
SELECT activation_id, serial, toUInt8(0), max(iteration)
FROM fcc_result_latency
WHERE source = 'LEGACY_ETL' AND activation_id IN {activations:Array(Int64)}
GROUP BY activation_id, serial;

-- name: ListActivationStatsSpeed
-- First start, last end and device count of closed activations. Once per 5,000, at the end of a pass.
-- Times are compared as integers, because a JIT-compiled min or max misorders those before 1970.
SELECT activation_id, min(earliest), max(latest), toInt64(count())
FROM (SELECT activation_id, min(toUnixTimestamp64Milli(started_at)) AS earliest,
             max(toUnixTimestamp64Milli(ifNull(finished_at, started_at))) AS latest
      FROM fcc_result_speed
      WHERE source = 'LEGACY_ETL' AND activation_id IN {activations:Array(Int64)}
      GROUP BY activation_id, serial)
GROUP BY activation_id;

-- name: ListActivationStatsLatency
-- As ListActivationStatsSpeed.
SELECT activation_id, min(earliest), max(latest), toInt64(count())
FROM (SELECT activation_id, min(toUnixTimestamp64Milli(started_at)) AS earliest,
             max(toUnixTimestamp64Milli(started_at)) AS latest
      FROM fcc_result_latency
      WHERE source = 'LEGACY_ETL' AND activation_id IN {activations:Array(Int64)}
      GROUP BY activation_id, serial)
GROUP BY activation_id;

-- name: ListPassActivations
-- The activations to which a backfill added rows. Once, at its end. Reads that pass by index.
SELECT DISTINCT activation_id
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id = {pass:Int64};

-- name: ListPassSerials
-- The devices that a pass measured. Once, at its end. Reads that pass, by index.
SELECT arrayJoin(groupUniqArray(test_id)), serial
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id = {pass:Int64}
GROUP BY serial;

-- name: ListEarlierSerials
-- The devices that earlier passes measured in {anchors}. At the end of a pass that found a serial
-- missing from cpe, so that it is counted once. Reads two narrow columns of those campaigns.
SELECT arrayJoin(groupUniqArray(test_id)), serial
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id < {pass:Int64} AND test_id IN {anchors:Array(Int64)}
GROUP BY serial;
