-- Queries for the campaigns and devices that results reference.

-- name: ListGroups :many
-- Returns names and domains for new anchors. Runs once per attempt that has rows. Scans update_group.
SELECT g.id, g.name, g.location_id FROM update_group g ORDER BY g.id;

-- name: ListGroupDurations :many
-- Returns test durations for new anchors. Runs once per attempt that has rows. Scans ug_fcc.
SELECT f.id, t.ug_id, f.duration
FROM ug_fcc f JOIN ug_task t ON t.id = f.ug_task_id
WHERE t.task_type = sqlc.arg(task_type) AND t.ug_id IS NOT NULL
ORDER BY t.id, f.id;

-- name: ListGroupSchedules :many
-- Returns cron expressions for new anchors. Runs once per attempt that has rows. Scans ug_reactivate.
SELECT s.id, s.ug_id, s.expression FROM ug_reactivate s WHERE s.ug_id IS NOT NULL ORDER BY s.id;

-- name: ListCPEs :many
-- Returns one page of devices. The importer matches serials itself, independent of indexes and collation. cpe is
-- scanned once at the end of a pass that found a serial outside its fleet.
SELECT c.id, c.serial, c.product_class_id FROM cpe c WHERE c.id >= sqlc.arg(first_id) ORDER BY c.id LIMIT ?;

-- name: ListDeviceModels :many
-- Returns manufacturers and models, after the cpe scan. Scans product_class.
SELECT p.id, g.manufacturer_name, g.product_class
FROM product_class p JOIN product_class_group g ON g.id = p.group_id
ORDER BY p.id;
