package mysql

import (
	"fmt"
	"strings"

	"github.com/fccimport/fccimport/db/mysql/internal/sourcedb"
	"github.com/fccimport/fccimport/pipeline/inspect"
)

// sessionInfo holds a connection's server version, account and schema.
type sessionInfo sourcedb.GetSourceSessionRow

func (s sessionInfo) checkVersion() inspect.Finding {
	if strings.Contains(s.Version, "MariaDB") {
		return inspect.InspectVersion("MariaDB", s.Version, 10, 11)
	}
	return inspect.InspectVersion("MySQL", s.Version, 5, 7)
}

func (s sessionInfo) formatGrant(table string, privileges ...string) string {
	quoteIdentifier := func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
	user, host, _ := strings.CutLast(s.Account, "@")
	return fmt.Sprintf("GRANT %s ON %s.%s TO %s@%s;",
		strings.Join(privileges, ", "), quoteIdentifier(s.SchemaName), table, quoteIdentifier(user), quoteIdentifier(host))
}
