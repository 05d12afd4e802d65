version: "2"
sql:
  - engine: mysql
    schema: sql/mysql/schema/source.sql
    queries: sql/mysql/source
    gen:
      go:
        package: sourcedb
        out: db/mysql/internal/sourcedb
        emit_exported_queries: true
        omit_unused_structs: true
        # Source dates travel as text, because the driver would turn 2021-00-15 into a real day.
        overrides:
          - { db_type: datetime, nullable: true, go_type: string }
  - engine: mysql
    schema: [migrations/mysql, sql/mysql/schema/control.sql]
    queries: sql/mysql/control
    gen:
      go:
        package: controldb
        out: db/mysql/internal/controldb
        omit_unused_structs: true
        # These are the types of CAST(x AS CHAR).
        overrides:
          - { db_type: var_string, go_type: string }
          - { db_type: var_string, nullable: true, go_type: database/sql.NullString }
