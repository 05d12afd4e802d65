-- Session setup. These affect only the current session and need no privilege.

-- name: ConfigureSourceSession
-- Runs once per connection. Overrides linguistic defaults that could change ordering, or comparisons under any
-- NLS_COMP.
ALTER SESSION SET NLS_SORT = BINARY;

-- name: ConfigureControlSession
-- Same as ConfigureSourceSession.
ALTER SESSION SET NLS_SORT = BINARY;

-- name: SetControlIsolation
-- Runs once per connection. Under SERIALIZABLE, which a logon trigger may set, an UPDATE of a changed row would
-- fail.
ALTER SESSION SET ISOLATION_LEVEL = READ COMMITTED;

-- name: UseSchema
-- Runs once per connection. An identifier cannot be bound, so FTACS is replaced with FCC_SOURCE_SCHEMA or the
-- schema option of the control URL. Only an unquoted identifier is accepted.
ALTER SESSION SET CURRENT_SCHEMA = FTACS;

-- name: SetSourceReadOnly
-- Runs before each source operation, because Oracle has no read-only session before version 23. Makes the server
-- reject every write in the transaction, regardless of account privileges.
SET TRANSACTION READ ONLY;

-- name: EndTransaction
-- Runs after each source operation, so that the next one gets a new snapshot and no undo data is retained.
ROLLBACK;
