-- The mutation of `fccimport undo`, and the statements that prepare and poll it.

-- name: CheckDeleteGrantSpeed
-- Tests the privilege before anything is changed.
CHECK GRANT ALTER DELETE ON fcc_result_speed;

-- name: CheckDeleteGrantLatency
-- As CheckDeleteGrantSpeed.
CHECK GRANT ALTER DELETE ON fcc_result_latency;

-- name: CountRowsToDelete
-- Shows whether an earlier mutation has done the work. Once. Reads those passes by index.
SELECT toInt64(count())
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id >= {first_pass:Int64} AND pass_id <= {last_pass:Int64};

-- name: DeletePasses
-- Rewrites the parts that contain matching rows, in the background. It matches none if it arrives after its deadline.
-- It needs mutations_execute_nondeterministic_on_initiator, which evaluates now() once, on arrival.
ALTER TABLE {table:Identifier} DELETE
WHERE source = 'LEGACY_ETL' AND pass_id >= {first_pass:Int64} AND pass_id <= {last_pass:Int64}
  AND toInt64(now()) <= {deadline:Int64};

-- name: GetUnfinishedDeletion
-- The oldest mutation of imported rows that this server has not finished, and why it last failed. Polled.
SELECT argMin(mutation_id, create_time), argMin(latest_fail_reason, create_time)
FROM system.mutations
WHERE database = currentDatabase() AND table = {table:String} AND NOT is_done AND position(command, 'LEGACY_ETL') > 0;

-- name: GetUnreplicatedDeletion
-- The oldest mutation of imported rows that any replica has not finished. Polled, on a replicated table.
WITH local_replica AS (SELECT zookeeper_path, replica_is_active FROM system.replicas WHERE database = currentDatabase() AND table = {table:String})
SELECT min(name)
FROM system.zookeeper
WHERE path IN (SELECT concat(zookeeper_path, '/mutations') FROM local_replica) AND position(value, 'LEGACY_ETL') > 0
  AND name > (SELECT min(value) FROM system.zookeeper
              WHERE path IN (SELECT concat(zookeeper_path, '/replicas/', arrayJoin(mapKeys(replica_is_active))) FROM local_replica)
                AND name = 'mutation_pointer');
