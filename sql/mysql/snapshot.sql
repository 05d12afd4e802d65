-- Whole rows of the control database, for the archive's snapshot. Tables and column lists are substituted at run time,
-- so that no column of a later migration can be omitted. sqlc cannot compile that, so they are loaded verbatim.

-- name: DescribeControlTable :many
-- Returns the columns of the table that is substituted for fcc_legacy_views. Runs once per table that is read or restored.
SELECT * FROM fcc_legacy_views WHERE 1 = 0;

-- name: ReadControlTable :many
-- Scans the fcc_legacy_ table that is substituted for fcc_legacy_views. Runs once per table, in an update of the
-- archive, a restore, and a `verify` with an archive. So do the next three.
SELECT r.* FROM fcc_legacy_views r;

-- name: ReadAnchorRecords :many
-- Scans fcc_test.
SELECT r.* FROM fcc_test r WHERE r.source = 'LEGACY';

-- name: ReadActivationRecords :many
-- Scans fcc_activation.
SELECT r.* FROM fcc_activation r WHERE r.source = 'LEGACY';

-- name: ReadDeviceRecords :many
-- Reads the fleet of each anchor by primary key.
SELECT r.* FROM fcc_test t JOIN fcc_test_device r ON r.test_id = t.id WHERE t.source = 'LEGACY';

-- name: InsertSnapshotRows :exec
-- Only `archive restore` runs this, in one transaction. The table and its columns are substituted, and the row is
-- repeated up to 500 times.
INSERT INTO fcc_legacy_views (views_hash) VALUES (?);

-- name: UpdateSnapshotRow :exec
-- Like InsertSnapshotRows, for the rows that a migration creates. The columns and the key are substituted.
UPDATE fcc_legacy_views SET views_text = ? WHERE views_hash = ?;
