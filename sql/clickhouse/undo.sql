-- Statements that only `fccimport undo` runs. Each one filters on source.

-- name: ListStoredPasses
-- The row count and id range of each pass, including orphan passes. A few times per undo. Reads five narrow columns.
SELECT pass_id, toInt64(count()), min(legacy_result_id), max(legacy_result_id), max(backfilled) != 0, toInt64(toUnixTimestamp(min(send_by)))
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL'
GROUP BY pass_id
ORDER BY pass_id;

-- name: ListActivationsBefore
-- The activations that the undo retains. Twice per undo. Reads three narrow columns.
SELECT DISTINCT activation_id
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id < {pass:Int64};

-- name: ListSerialsBefore
-- The devices that the undo retains. Twice per undo. Reads four narrow columns.
SELECT DISTINCT test_id, serial
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id < {pass:Int64};

-- name: ListLiveKeys
-- The activations of the platform's live rows under imported anchors, which the undo retains. Reads three narrow columns by index.
SELECT test_id, activation_id FROM fcc_result_speed WHERE test_id IN {anchors:Array(Int64)} AND source != 'LEGACY_ETL'
UNION DISTINCT
SELECT test_id, activation_id FROM fcc_result_latency WHERE test_id IN {anchors:Array(Int64)} AND source != 'LEGACY_ETL';
