-- Checks whether a pending batch reached its quorum. Only on a replicated table with insert_quorum, and only
-- after an insert whose outcome was unknown.

-- name: ListBatchParts
-- The part that contains the batch. Reads that batch by index.
SELECT DISTINCT _part
FROM {table:Identifier}
WHERE source = 'LEGACY_ETL' AND pass_id = {pass:Int64} AND batch_no = {batch:UInt32};

-- name: GetKeeperPath
-- The Keeper path of the table's state.
SELECT any(zookeeper_path) FROM system.replicas WHERE database = currentDatabase() AND table = {table:String};

-- name: ListPartsWithoutQuorum
-- Whether the table exists in Keeper, and the parts whose quorum is pending or has failed. A parallel
-- insert has a node named after its part; any other insert records its part in the node `status`.
SELECT countIf(name = 'failed_parts') > 0,
       groupArrayIf(if(name = 'status', extract(value, 'part_name: (\\S+)'), name), name = 'status' OR endsWith(path, '/parallel')),
       groupArrayIf(name, endsWith(path, '/failed_parts'))
FROM system.zookeeper
WHERE path IN (concat({path:String}, '/quorum'), concat({path:String}, '/quorum/parallel'), concat({path:String}, '/quorum/failed_parts'));

-- name: ListInactiveReplicas
-- The replicas without a Keeper session. After a wait that has not ended, and during an undo.
SELECT arrayJoin(arraySort(mapKeys(mapFilter((name, is_active) -> NOT is_active, replica_is_active))))
FROM system.replicas
WHERE database = currentDatabase() AND table = {table:String};
