-- Configuration checks. These read only the data dictionary.

-- name: GetControlSession
-- Returns the server version, account, schema and character set. Runs once per `check`.
SELECT (SELECT MAX(v.version) FROM product_component_version v WHERE v.product LIKE 'Oracle%') AS server_version,
       SYS_CONTEXT('USERENV', 'SESSION_USER') AS account_name, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AS schema_name,
       (SELECT p.value FROM nls_database_parameters p WHERE p.parameter = 'NLS_CHARACTERSET') AS character_set
FROM dual;

-- name: ListControlPrivileges
-- Lists the privileges of the account and its roles in this schema; * means any table. Runs once per `check`.
SELECT t.table_name, t.privilege FROM all_tab_privs t WHERE t.table_schema = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')
UNION
SELECT '*' AS table_name, REPLACE(s.privilege, ' ANY TABLE') AS privilege FROM session_privs s WHERE s.privilege LIKE '% ANY TABLE';

-- name: ListControlColumns
-- Lists the columns of the tables that the platform may have created. Runs once per attempt or `check`.
SELECT c.table_name, c.column_name, c.data_type, c.nullable, c.default_length, c.char_length, c.data_scale
FROM all_tab_columns c
WHERE c.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AND c.table_name IN ('FCC_TEST', 'FCC_ACTIVATION', 'FCC_TEST_DEVICE');

-- name: ListControlKeys
-- Lists the unique keys of those tables: unique indexes, and constraints enforced by any index. Runs once per
-- attempt or `check`.
SELECT c.table_name, c.index_name, c.column_name
FROM all_ind_columns c JOIN all_indexes i ON i.owner = c.index_owner AND i.index_name = c.index_name
WHERE c.table_owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AND i.uniqueness = 'UNIQUE'
  AND c.table_name IN ('FCC_TEST', 'FCC_ACTIVATION', 'FCC_TEST_DEVICE')
UNION
SELECT c.table_name, c.constraint_name, c.column_name
FROM all_cons_columns c JOIN all_constraints k ON k.owner = c.owner AND k.constraint_name = c.constraint_name
WHERE c.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AND k.constraint_type IN ('P', 'U') AND k.status = 'ENABLED'
  AND c.table_name IN ('FCC_TEST', 'FCC_ACTIVATION', 'FCC_TEST_DEVICE');
