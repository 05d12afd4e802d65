package migrations

import (
	"regexp"
	"strings"
)

// Topology says how ClickHouse's tables are replicated. The zero value creates plain tables, and suits every other dialect.
type Topology struct {
	// ReplicatedDatabase is set for a database with the engine Replicated, which distributes DDL and chooses the Keeper paths.
	ReplicatedDatabase bool
	// Cluster is the name for ON CLUSTER, in any other database.
	Cluster string
}

var tableDDLPattern = regexp.MustCompile(`(?m)^(CREATE TABLE IF NOT EXISTS|ALTER TABLE) \w+`)

// rewriteDDL adapts statements that were written for one server.
func (t Topology) rewriteDDL(text string) string {
	const plainEngine = "ENGINE = MergeTree"
	switch {
	case t.ReplicatedDatabase:
		return strings.ReplaceAll(text, plainEngine, "ENGINE = ReplicatedMergeTree")
	case t.Cluster != "":
		clause := " ON CLUSTER '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(t.Cluster) + "'"
		text = strings.ReplaceAll(text, plainEngine, "ENGINE = ReplicatedMergeTree('/clickhouse/tables/{shard}/{database}/{table}', '{replica}')")
		return tableDDLPattern.ReplaceAllStringFunc(text, func(prefix string) string { return prefix + clause })
	default:
		return text
	}
}
