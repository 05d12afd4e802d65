package clickhouse

import (
	"context"
	"regexp"
	"slices"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	plainEngine      = "MergeTree"
	replicatedEngine = "ReplicatedMergeTree"
	cloudEngine      = "SharedMergeTree"

	replicatedDatabaseEngine = "Replicated"
)

// tableInfo is a result table's definition and the account settings that affect it. Its engine is empty
// if the table is not visible to the account.
type tableInfo struct {
	name, engine, databaseEngine, partitionKey, definition string

	ignoresTokens, readOnly bool
	sessionHasQuorum        bool // the profile or the URL sets an insert_quorum above 1
	urlSetsQuorum           bool
	canSplitBlocks          bool // older servers reject use_strict_insert_block_limits as unknown
}

// usesDefaultQuorum reports whether inserts must ask for a majority themselves.
func (d tableInfo) usesDefaultQuorum() bool {
	return d.engine == replicatedEngine && !d.sessionHasQuorum && !d.urlSetsQuorum
}

func (d tableInfo) usesQuorum() bool {
	return d.engine == replicatedEngine && (d.sessionHasQuorum || !d.urlSetsQuorum)
}

func newTableParams(kind model.Kind) ch.Parameters { return ch.Parameters{"table": kind.TargetTable()} }

func (t *Target) describeTable(ctx context.Context, kind model.Kind) (tableInfo, error) {
	info := tableInfo{name: kind.TargetTable()}
	_, info.urlSetsQuorum = t.options.Settings["insert_quorum"]
	err := t.forEachRow(ctx, query{name: "DescribeTable", params: newTableParams(kind)}, func(rows driver.Rows) error {
		return rows.Scan(&info.engine, &info.partitionKey, &info.definition, &info.databaseEngine,
			&info.ignoresTokens, &info.readOnly, &info.sessionHasQuorum, &info.canSplitBlocks)
	})
	if err == nil && info.engine != "" {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.tables[kind] = info
	}
	return info, err
}

// getTableInfo returns the cached tableInfo of kind, and loads it on a cache miss.
func (t *Target) getTableInfo(ctx context.Context, kind model.Kind) (tableInfo, error) {
	t.mutex.Lock()
	info := t.tables[kind]
	t.mutex.Unlock()
	if info.engine != "" || kind == "" {
		return info, nil
	}
	return t.describeTable(ctx, kind)
}

const deadlineExpression = "nowInBlock() <= send_by"

var (
	tableSettingPattern = regexp.MustCompile(`(\w+) = '?(\w+)`)
	// It matches the whole expression, because one with further terms may accept a late batch.
	deadlineConstraintPattern = regexp.MustCompile(`CHECK \(?` + regexp.QuoteMeta(deadlineExpression) + `\)?(, |\) ENGINE)`)
)

// lookupSetting reports whether the table definition enables the setting name, and whether it sets it at all.
func (d tableInfo) lookupSetting(name string) (enabled, isSet bool) {
	for _, match := range tableSettingPattern.FindAllStringSubmatch(d.definition, -1) {
		if match[1] == name {
			return match[2] != "0" && match[2] != "false", true
		}
	}
	return false, false
}

func (d tableInfo) newFailure(code errcode.Code, problem string) inspect.Finding {
	return inspect.Failf(code, errcode.Values{Name: d.name}, "%s %s", d.name, problem)
}

func (d tableInfo) newWarning(code errcode.Code, problem string) inspect.Finding {
	return inspect.Warnf(code, errcode.Values{Name: d.name}, "%s %s", d.name, problem)
}

func (d tableInfo) hasSupportedEngine() bool {
	return slices.Contains([]string{plainEngine, replicatedEngine, cloudEngine}, d.engine)
}

// findDefects lists the table properties that allow a partial, duplicate or late insert.
func (d tableInfo) findDefects() (findings []inspect.Finding) {
	if d.engine == "" {
		return []inspect.Finding{d.newFailure(errcode.TargetTableMissing, "does not exist, or the account may not read it")}
	}
	if !d.hasSupportedEngine() {
		return []inspect.Finding{d.newFailure(errcode.TargetTableUnsafe, "has the engine "+d.engine+", which may split, delay or merge the rows of a batch")}
	}
	addAlteration := func(problem, alteration string) {
		findings = append(findings, d.newFailure(errcode.TargetTableUnsafe, problem).WithFix("ALTER TABLE %s %s;", d.name, alteration))
	}
	if d.engine == plainEngine && d.databaseEngine == replicatedDatabaseEngine {
		findings = append(findings, d.newFailure(errcode.TargetNotReplicated, "is a plain MergeTree in a Replicated database, so only one replica gets its rows"))
	}
	if d.partitionKey != "" && d.partitionKey != "tuple()" {
		findings = append(findings, d.newFailure(errcode.TargetTableUnsafe, "is partitioned, so a batch insert would not be atomic"))
	}
	if !deadlineConstraintPattern.MatchString(d.definition) {
		addAlteration("would accept a batch after its deadline", "DROP CONSTRAINT IF EXISTS sent_in_time, ADD CONSTRAINT sent_in_time CHECK "+deadlineExpression)
	}
	if enabled, _ := d.lookupSetting("async_insert"); enabled {
		addAlteration("forces async_insert, which may store a batch long after it was sent", "MODIFY SETTING async_insert = 0")
	}
	if d.ignoresTokens {
		findings = append(findings, d.newFailure(errcode.TargetTokensIgnored,
			"would store a repeated batch twice, because the account has deduplicate_insert = 'disable'"))
	}
	windowSetting := "replicated_deduplication_window"
	if d.engine == plainEngine {
		windowSetting = "non_" + windowSetting
	}
	if enabled, isSet := d.lookupSetting(windowSetting); !enabled && (isSet || d.engine == plainEngine) {
		addAlteration("would store a repeated batch twice", "MODIFY SETTING "+windowSetting+" = 1000")
	}
	return findings
}

// findDurabilityRisks lists the settings that can lose an acknowledged batch when one server fails.
func (d tableInfo) findDurabilityRisks(hostCount int) (findings []inspect.Finding) {
	if d.engine == replicatedEngine && !d.usesQuorum() {
		findings = append(findings, d.newWarning(errcode.TargetQuorumDisabled, "acknowledges a batch that only one replica holds"))
	}
	if d.engine != plainEngine {
		return findings
	}
	for _, setting := range []string{"fsync_after_insert", "fsync_part_directory"} {
		if enabled, _ := d.lookupSetting(setting); !enabled {
			warning := d.newWarning(errcode.TargetNotDurable, "may lose acknowledged rows on power failure")
			findings = append(findings, warning.WithFix("ALTER TABLE %s MODIFY SETTING %s = 1;", d.name, setting))
		}
	}
	if hostCount > 1 {
		findings = append(findings, d.newWarning(errcode.TargetHostsNotReplicas, "is not replicated, and the URL names several hosts"))
	}
	return findings
}
