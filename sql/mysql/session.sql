-- Session setup, run once per new connection. These affect only that session and need no privilege.
-- sqlc cannot compile SET, so they are loaded verbatim.

-- name: SetSourceReadOnly :exec
-- Makes the server reject every write on this connection, regardless of account privileges.
SET SESSION TRANSACTION READ ONLY, ISOLATION LEVEL READ COMMITTED;

-- name: ConfigureSourceSession :exec
-- Overrides server defaults that could truncate a result or change its values. A result stream may block for ten
-- minutes, and a chunk is sorted in memory without rereading its rows (which 5.7 and MariaDB would do).
SET NAMES utf8mb4, SESSION autocommit = 1, SESSION sql_mode = '', SESSION sql_select_limit = 18446744073709551615,
    SESSION sql_big_selects = 1, SESSION net_write_timeout = 600, SESSION sort_buffer_size = 33554432,
    SESSION max_length_for_sort_data = 8388608;

-- name: ConfigureControlSession :exec
-- Enables autocommit, UTC and strict mode, so an out-of-range value is an error.
-- Every UPDATE filters on a key, but sql_safe_updates does not detect that in a join.
SET NAMES utf8mb4, SESSION autocommit = 1, SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
    SESSION sql_select_limit = 18446744073709551615, SESSION sql_big_selects = 1, SESSION time_zone = '+00:00',
    SESSION sql_safe_updates = 0;

-- name: SetControlIsolation :exec
-- With binlog_format=STATEMENT, InnoDB rejects writes under READ COMMITTED.
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ;
