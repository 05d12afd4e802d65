-- The statement of the check that the source is still the one that was imported.

-- name: SampleStoredIDs
-- The lowest or highest ids in a narrow id range, whose rows are then compared with the source. Usually three times per attempt.
SELECT legacy_result_id
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND legacy_result_id >= {first:Int64} AND legacy_result_id <= {last:Int64}
ORDER BY if({highest:Bool}, bitNot(legacy_result_id), legacy_result_id)
LIMIT {rows:UInt64};
