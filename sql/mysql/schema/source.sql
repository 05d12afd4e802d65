-- sqlc declarations of the source tables. Never executed.
-- Only ids are assumed to be NOT NULL, and every integer may have 64 bits.

CREATE TABLE update_group (id BIGINT PRIMARY KEY, name TEXT, location_id BIGINT);
CREATE TABLE ug_task (id BIGINT PRIMARY KEY, ug_id BIGINT, task_type BIGINT);
CREATE TABLE ug_fcc (id BIGINT PRIMARY KEY, ug_task_id BIGINT, duration BIGINT);
CREATE TABLE ug_reactivate (id BIGINT PRIMARY KEY, ug_id BIGINT, expression TEXT);
CREATE TABLE product_class_group (id BIGINT PRIMARY KEY, manufacturer_name TEXT, product_class TEXT);
CREATE TABLE product_class (id BIGINT PRIMARY KEY, group_id BIGINT);
CREATE TABLE cpe (id BIGINT PRIMARY KEY, serial TEXT, product_class_id BIGINT);

CREATE TABLE ug_fcc_speed_result (
  id BIGINT PRIMARY KEY, ug_id BIGINT, serial TEXT, start_date DATETIME(3), target TEXT, status BIGINT,
  type BIGINT, end_date DATETIME(3), speed BIGINT, bytes BIGINT, tier TEXT
);

CREATE TABLE ug_fcc_latency_result (
  id BIGINT PRIMARY KEY, ug_id BIGINT, serial TEXT, start_date DATETIME(3), target TEXT, status BIGINT,
  latency BIGINT, packets_sent BIGINT, packets_received BIGINT, tier BIGINT
);

CREATE DATABASE information_schema;
CREATE TABLE information_schema.columns (
  table_schema TEXT NOT NULL, table_name TEXT NOT NULL, column_name TEXT NOT NULL, data_type TEXT NOT NULL,
  numeric_scale BIGINT, character_maximum_length BIGINT, privileges TEXT NOT NULL, ordinal_position BIGINT NOT NULL
);
CREATE TABLE information_schema.tables (table_schema TEXT NOT NULL, table_name TEXT NOT NULL, table_type TEXT NOT NULL);
CREATE TABLE information_schema.statistics (
  table_schema TEXT NOT NULL, table_name TEXT NOT NULL, index_name TEXT NOT NULL, column_name TEXT,
  seq_in_index BIGINT NOT NULL, non_unique BIGINT NOT NULL
);
CREATE TABLE information_schema.user_privileges (grantee TEXT NOT NULL, privilege_type TEXT NOT NULL);
CREATE TABLE information_schema.schema_privileges (grantee TEXT NOT NULL, table_schema TEXT NOT NULL, privilege_type TEXT NOT NULL);
CREATE TABLE information_schema.table_privileges (grantee TEXT NOT NULL, table_schema TEXT NOT NULL, privilege_type TEXT NOT NULL);
