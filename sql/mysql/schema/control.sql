-- sqlc declarations of the tables that control queries read besides the migrated ones. Never executed.

CREATE TABLE fcc_legacy_version (id BIGINT PRIMARY KEY, version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL);
CREATE TABLE goose_db_version (id BIGINT PRIMARY KEY, version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL);

CREATE DATABASE information_schema;
CREATE TABLE information_schema.columns (
  table_schema VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL, column_name VARCHAR(255) NOT NULL,
  privileges VARCHAR(255) NOT NULL, data_type VARCHAR(255) NOT NULL, column_type VARCHAR(255) NOT NULL,
  is_nullable VARCHAR(3) NOT NULL, column_default VARCHAR(255), extra VARCHAR(255),
  character_maximum_length BIGINT, character_set_name VARCHAR(255), datetime_precision BIGINT
);
CREATE TABLE information_schema.statistics (
  table_schema VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL, index_name VARCHAR(255) NOT NULL,
  column_name VARCHAR(255), non_unique BIGINT NOT NULL, seq_in_index BIGINT NOT NULL
);
