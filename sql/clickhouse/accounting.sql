-- The row accounting, which every command holds against the control database.

-- name: CountRowsByPass
-- Counts the rows and distinct ids of each pass in a range, then of all together, without the pending batch.
-- Twice per attempt, and once per check, verify or undo. Reads four narrow columns. The bitmaps are exact, and small.
SELECT toBool(grouping(pass_id) = 1) AS is_total, pass_id, toInt64(count()), toInt64(groupBitmap(toUInt64(legacy_result_id)))
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id >= {first:Int64} AND pass_id <= {last:Int64}
  AND ({batch:UInt32} = 0 OR pass_id != {pass:Int64} OR batch_no != {batch:UInt32})
GROUP BY ROLLUP(pass_id);
