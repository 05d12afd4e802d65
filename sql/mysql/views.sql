-- Statements on views and the time zone. These write nothing and affect only the current session. sqlc cannot
-- compile them, so they are loaded verbatim.

-- name: DescribeView :many
-- Returns the column names and types of a view. Runs once per attempt or `check` for each view in the views file,
-- with the view substituted for cpe.
SELECT * FROM cpe r WHERE 1 = 0;

-- name: Explain :many
-- Prefix for ReadSpeed or ReadLatency, to check that a view uses an index on id. Runs as often as DescribeView.
EXPLAIN FORMAT=TRADITIONAL;

-- name: SetTimeZone :exec
-- Sets +00:00 before a TIMESTAMP is read as an instant, and restores the original session time zone before any
-- other query. An offset needs no time zone tables.
SET SESSION time_zone = ?;

-- name: ListBranchIDs :many
-- Returns the lowest ids of one branch of a UNION ALL view, which is substituted for cpe. The statement is repeated
-- for each branch, with its index in place of 0, joined by UNION ALL. It finds ids that two branches share, and replaces
-- CountSpeed and CountLatency. Reads at most LIMIT index entries per branch.
(SELECT 0 AS branch_index, r.id FROM cpe r
 WHERE
   r.id >= ? AND r.id <= ?
 ORDER BY r.id LIMIT ?);
