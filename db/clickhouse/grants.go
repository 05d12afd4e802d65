package clickhouse

import (
	"context"
	"fmt"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

// account is the session's user name and database.
type account struct{ name, database string }

func (a account) qualifyTable(table string) string { return fmt.Sprintf("`%s`.%s", a.database, table) }

func (a account) newMissingGrantFinding(privilege, table string) inspect.Finding {
	finding := inspect.Failf(errcode.TargetGrantMissing, errcode.Values{Name: table}, "the account lacks %s on %s", privilege, table)
	return finding.WithFix("GRANT %s ON %s TO `%s`;", privilege, table, a.name)
}

// findMissingGrants probes each privilege that an import needs, without reading or writing a row.
func (t *Target) findMissingGrants(ctx context.Context, kind model.Kind, info tableInfo, user account) (findings []inspect.Finding, err error) {
	if info.readOnly {
		return []inspect.Finding{info.newFailure(errcode.TargetAccountReadOnly, "can be verified but not imported: the account is read-only")}, nil
	}
	qualifiedTable := user.qualifyTable(kind.TargetTable())
	isReplicated := info.engine == replicatedEngine
	// ProbeInsert has no rows, so it needs no quorum.
	ctx = ch.Context(ctx, ch.WithParameters(newTableParams(kind)), ch.WithSettings(ch.Settings{"insert_quorum": 0, "receive_timeout": syncTimeoutSeconds}))
	for _, probe := range []struct {
		isRequired                  bool
		privilege, table, statement string
	}{
		{true, "SELECT", qualifiedTable, "ProbeSelect"},
		{true, "INSERT", qualifiedTable, "ProbeInsert"},
		{isReplicated, "SYSTEM SYNC REPLICA", qualifiedTable, "SyncReplica"},
		{info.usesQuorum(), "SELECT", "system.replicas", "ProbeReplicas"},
		{info.usesQuorum(), "SELECT", "system.zookeeper", "ProbeKeeper"},
	} {
		if !probe.isRequired {
			continue
		}
		switch err := t.withConn(ctx, func(client ch.Conn) error { return client.Exec(ctx, statements.Get(probe.statement)) }); {
		case getErrorCode(err) == codeAccessDenied:
			findings = append(findings, user.newMissingGrantFinding(probe.privilege, probe.table))
		case getErrorCode(err) == codeTimeout:
			return nil, t.addInactiveReplicas(ctx, kind, err)
		case err != nil && getErrorCode(err) != codeUnknownTable:
			return nil, err
		}
	}
	return findings, nil
}
