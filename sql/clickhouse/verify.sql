-- The additional statements of `verify`. It reads the table once, in key order, so its cost does not depend
-- on the id distribution. started_at plus utc_offset is the source's local time.

-- name: ListAllActivationSizes
-- The row count and an id sample of each stored activation, used to partition the work. Once per
-- full verify. Reads four narrow columns.
SELECT test_id, activation_id, toInt64(count()), groupArrayIf(legacy_result_id, intHash64(legacy_result_id) % {one_in:UInt64} = 0)
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL'
GROUP BY test_id, activation_id
ORDER BY test_id, activation_id;

-- name: ListActivationSizes
-- As ListAllActivationSizes, for the activations that have a row in a scoped verify. Finds a campaign or a
-- pass by index, and a time by reading two narrow columns.
SELECT test_id, activation_id, toInt64(count()), groupArrayIf(legacy_result_id, intHash64(legacy_result_id) % {one_in:UInt64} = 0)
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND (test_id, activation_id) IN (
    SELECT test_id, activation_id
    FROM {table:Identifier}
    WHERE test_id >= {first_test:Int64} AND test_id <= {last_test:Int64}
      AND (empty({passes:Array(Int64)}) OR pass_id IN {passes:Array(Int64)})
      AND toUnixTimestamp64Milli(started_at) + 1000 * utc_offset BETWEEN {first_ms:Int64} AND {last_ms:Int64})
GROUP BY test_id, activation_id
ORDER BY test_id, activation_id;

-- name: ReadStoredSpeed
-- Every stored column of a key range, restricted to {activations} or {ids} if not empty. A very large
-- activation is sharded by device. Once per partition. Reads by index.
-- A nullable number is returned as a value and a flag, which the driver reads several times faster.
SELECT legacy_result_id, test_id, activation_id, domain_id, pass_id, backfilled, iteration,
       toUnixTimestamp64Milli(started_at), utc_offset, tier_kbps, tier_unreadable, serial, target, legacy_status,
       legacy_speed, legacy_tier, toUInt8(direction),
       assumeNotNull(status), status IS NOT NULL,
       toUnixTimestamp64Milli(assumeNotNull(finished_at)), finished_at IS NOT NULL,
       assumeNotNull(speed_kbps), speed_kbps IS NOT NULL,
       assumeNotNull(total_bytes), total_bytes IS NOT NULL,
       assumeNotNull(legacy_bytes), legacy_bytes IS NOT NULL
FROM fcc_result_speed
WHERE source = 'LEGACY_ETL'
  AND (test_id > {first_test:Int64} OR test_id = {first_test:Int64} AND activation_id >= {first_run:Int64})
  AND (test_id < {last_test:Int64} OR test_id = {last_test:Int64} AND activation_id <= {last_run:Int64})
  AND activation_id >= {lowest_run:Int64} AND activation_id <= {highest_run:Int64}
  AND (empty({activations:Array(Int64)}) OR activation_id IN {activations:Array(Int64)})
  AND (empty({ids:Array(Int64)}) OR legacy_result_id IN {ids:Array(Int64)})
  AND ({shares:UInt64} = 1 OR cityHash64(serial) % {shares:UInt64} = {share:UInt64});

-- name: ReadStoredLatency
-- As ReadStoredSpeed.
SELECT legacy_result_id, test_id, activation_id, domain_id, pass_id, backfilled, iteration,
       toUnixTimestamp64Milli(started_at), utc_offset, tier_kbps, tier_unreadable, serial, target, legacy_status,
       legacy_latency,
       assumeNotNull(status), status IS NOT NULL,
       assumeNotNull(latency_ms), latency_ms IS NOT NULL,
       assumeNotNull(packets_sent), packets_sent IS NOT NULL,
       assumeNotNull(packets_received), packets_received IS NOT NULL,
       assumeNotNull(legacy_tier), legacy_tier IS NOT NULL
FROM fcc_result_latency
WHERE source = 'LEGACY_ETL'
  AND (test_id > {first_test:Int64} OR test_id = {first_test:Int64} AND activation_id >= {first_run:Int64})
  AND (test_id < {last_test:Int64} OR test_id = {last_test:Int64} AND activation_id <= {last_run:Int64})
  AND activation_id >= {lowest_run:Int64} AND activation_id <= {highest_run:Int64}
  AND (empty({activations:Array(Int64)}) OR activation_id IN {activations:Array(Int64)})
  AND (empty({ids:Array(Int64)}) OR legacy_result_id IN {ids:Array(Int64)})
  AND ({shares:UInt64} = 1 OR cityHash64(serial) % {shares:UInt64} = {share:UInt64});
