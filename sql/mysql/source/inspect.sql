-- Configuration checks. These read only the data dictionary.

-- name: GetSourceSession :one
-- Returns the server version, account and schema. Runs once per `check`.
SELECT VERSION() AS version, CONCAT(CURRENT_USER(), '') AS account, CONCAT(DATABASE(), '') AS schema_name;

-- name: GetSourceClock :one
-- Returns the session time zone and the local times of two instants. Runs once per attempt or `check`.
SELECT CONCAT(@@session.time_zone, '') AS session_zone, CONCAT(@@system_time_zone, '') AS system_zone,
       CONCAT(FROM_UNIXTIME(CAST(sqlc.arg(one_moment) AS SIGNED)), '') AS one_shown,
       CONCAT(FROM_UNIXTIME(CAST(sqlc.arg(other_moment) AS SIGNED)), '') AS other_shown;

-- name: ListSourceColumns :many
-- Lists the columns in this schema that are visible to the account. Runs once per attempt, `check` or views draft.
SELECT c.table_name, c.column_name, c.data_type, c.numeric_scale, c.character_maximum_length, c.privileges,
       @@lower_case_table_names > 0 AS any_case
FROM information_schema.columns c
WHERE c.table_schema = DATABASE()
ORDER BY c.table_name, c.ordinal_position;

-- name: ListSourceTables :many
-- Lists base tables, excluding views. Runs once per attempt, `check` or views draft.
SELECT t.table_name FROM information_schema.tables t WHERE t.table_schema = DATABASE() AND t.table_type <> 'VIEW';

-- name: ListSourceKeys :many
-- Lists the first column of each index, and whether the index makes it unique. Runs once per attempt, `check` or
-- views draft.
SELECT s.table_name, CONCAT_WS('', MAX(CASE WHEN s.seq_in_index = 1 THEN s.column_name END)) AS column_name,
       COUNT(*) + MAX(s.non_unique) = 1 AS is_unique
FROM information_schema.statistics s
WHERE s.table_schema = DATABASE()
GROUP BY s.table_name, s.index_name;

-- name: ListSourcePrivileges :many
-- Lists the privileges granted to the account on this schema. Runs once per `check`.
SELECT u.privilege_type FROM information_schema.user_privileges u WHERE REPLACE(u.grantee, '''', '') = CURRENT_USER()
UNION
SELECT s.privilege_type FROM information_schema.schema_privileges s
WHERE REPLACE(s.grantee, '''', '') = CURRENT_USER() AND DATABASE() LIKE s.table_schema
UNION
SELECT t.privilege_type FROM information_schema.table_privileges t
WHERE REPLACE(t.grantee, '''', '') = CURRENT_USER() AND t.table_schema = DATABASE();
