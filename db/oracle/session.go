package oracle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/inspect"
)

// sessionInfo holds a connection's server version, account, schema and character set.
type sessionInfo struct{ version, account, schema, characterSet string }

func (s *server) getSessionInfo(ctx context.Context, statement string) (info sessionInfo, err error) {
	err = s.queryRow(ctx, statement, nil, fields{scanText(&info.version), &info.account, &info.schema, scanText(&info.characterSet)})
	return info, err
}

func (s sessionInfo) checkVersion() inspect.Finding {
	return inspect.InspectVersion("Oracle", s.version, 12, 1)
}

func (s sessionInfo) formatGrant(table string, privileges ...string) string {
	return fmt.Sprintf(`GRANT %s ON "%s".%s TO "%s";`, strings.Join(privileges, ", "), s.schema, table, s.account)
}

// loadPrivileges returns a predicate that reports whether the account has privilege on table. An empty table matches any table.
func (s *server) loadPrivileges(ctx context.Context, statement string, info sessionInfo) (func(table, privilege string) bool, error) {
	type tableGrant struct{ table, privilege string }
	grants, err := s.queryRows(ctx, statement, nil, func(g *tableGrant) fields { return fields{&g.table, &g.privilege} })
	return func(table, privilege string) bool {
		return info.account == info.schema || slices.ContainsFunc(grants, func(g tableGrant) bool {
			return g.privilege == privilege && (table == "" || g.table == "*" || strings.EqualFold(g.table, table))
		})
	}, err
}
