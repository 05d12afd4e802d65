package migrations

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	annotationPattern  = regexp.MustCompile(`(?m)^-- \+goose .*\n`)
	placeholderPattern = regexp.MustCompile(`\?|:\w+`)
)

// bindVersion replaces the placeholder in statement with version.
func bindVersion(statement string, version int64) string {
	return placeholderPattern.ReplaceAllString(statement, strconv.FormatInt(version, 10))
}

// BuildScript returns the SQL that Up runs on an empty database of one server, for a DBA to apply.
func (d Dialect) BuildScript() (string, error) { return d.BuildScriptFrom(1, Topology{}) }

// BuildScriptFrom returns the SQL that Up runs on a database that has the versions before firstVersion.
func (d Dialect) BuildScriptFrom(firstVersion int64, topology Topology) (string, error) {
	if firstVersion > d.LatestVersion() {
		return "-- There is nothing to apply.\n", nil
	}
	statements := d.loadStatements()
	var parts []string
	addStatement := func(name string, version int64) {
		parts = append(parts, topology.rewriteDDL(bindVersion(statements.Get(name), version))+";")
	}
	previousVersion := firstVersion - 1
	if previousVersion <= lastGooseVersion {
		addStatement("CreateVersionTable", 0)
		addStatement("RecordVersion", 0)
	}
	if previousVersion == 0 && d == Oracle {
		addStatement("CreateLockTable", 0)
	}
	for _, migration := range d.ListMigrations(nil)[previousVersion:] {
		text, err := d.readMigration(migration, topology)
		if err != nil {
			return "", err
		}
		up, _, _ := strings.Cut(text, "-- +goose Down")
		parts = append(parts, "-- "+migration.Name, strings.TrimSpace(annotationPattern.ReplaceAllString(up, "")))
		addStatement("RecordVersion", migration.Version)
	}
	if d == ClickHouse {
		return strings.Join(parts, "\n\n") + "\n", nil
	}
	if 0 < previousVersion && previousVersion <= lastGooseVersion {
		parts = append(parts, "-- Makes earlier releases refuse this database. It writes nothing if goose_db_version has another application's versions.")
		addStatement(fenceStatement, previousVersion)
	}
	return strings.Join(append(parts, "COMMIT;"), "\n\n") + "\n", nil
}
