package advice

import "github.com/fccimport/fccimport/pipeline/errcode"

func formatSchemaFix(code errcode.Code, values errcode.Values) string {
	switch code {
	case errcode.SchemaOutdated:
		return "run `fccimport migrate`"
	case errcode.SchemaTooNew:
		return "upgrade this fccimport"
	case errcode.MigrationDenied:
		return "grant " + values.Name + " and migrate again, or give a DBA `fccimport migrate sql`"
	case errcode.MigrationLockDenied:
		return "apply the output of `fccimport migrate sql` to both databases. For an upgrade, add --from with the first pending version " +
			"in `fccimport migrate status`"
	case errcode.MigrationLockTimeout:
		return "wait until the other `fccimport migrate` ends, and migrate again"
	default:
		return ""
	}
}
