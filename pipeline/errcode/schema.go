package errcode

// Codes of the migrations.
const (
	// SchemaOutdated sets Name, the first pending migration.
	SchemaOutdated Code = "SCHEMA_OUTDATED"
	// SchemaTooNew means that a newer release has migrated the database.
	SchemaTooNew Code = "SCHEMA_TOO_NEW"
	// MigrationDenied sets Name, the privileges that a migration needs.
	MigrationDenied Code = "MIGRATION_DENIED"
	// MigrationLockDenied means that the server does not allow advisory locks.
	MigrationLockDenied Code = "MIGRATION_LOCK_DENIED"
	// MigrationLockTimeout means that another process holds the migration lock.
	MigrationLockTimeout Code = "MIGRATION_LOCK_TIMEOUT"
)
