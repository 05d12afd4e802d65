-- Statements on the views of the views file. They write nothing.

-- name: DescribeView
-- Returns the column names and types of a view. Runs once per attempt or `check` for each view in the views file,
-- with the view substituted for cpe.
SELECT * FROM cpe r WHERE 1 = 0;

-- name: ListBranchIDs
-- Returns the lowest ids of one branch of a UNION ALL view, which is substituted for cpe. The statement is repeated
-- for each branch, with its index in place of 0, joined by UNION ALL. It finds ids that two branches share, and replaces
-- CountSpeed and CountLatency. Reads at most row_limit index entries per branch and range.
SELECT 0 AS branch_index, sorted.id
FROM (SELECT listed.id FROM (
        SELECT id FROM (SELECT /*+ INDEX(r (id)) */ r.id FROM cpe r WHERE r.id >= :first_id AND r.id < :last_id + 1.0 ORDER BY r.id) WHERE ROWNUM <= :row_limit
      ) listed ORDER BY listed.id) sorted
WHERE ROWNUM <= :row_limit;
