package clickhouse

import (
	"context"
	"regexp"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

// findColumnDefects compares the table's columns with those of an insert. The server converts a value
// to the column's type without an error, even if it does not fit.
func (t *Target) findColumnDefects(ctx context.Context, kind model.Kind) (findings []inspect.Finding, _ error) {
	actualTypes := map[string]string{}
	err := t.forEachRow(ctx, query{name: "ListColumns", params: newTableParams(kind)}, func(rows driver.Rows) error {
		var name, columnType string
		err := rows.Scan(&name, &columnType)
		actualTypes[name] = columnType
		return err
	})
	if err != nil {
		return nil, err
	}
	table := kind.TargetTable()
	for _, column := range new(block).buildInput(&model.Batch{Kind: kind}) {
		values := errcode.Values{Name: table + "." + column.Name}
		expectedType := column.Data.Type().String()
		switch actualType, found := actualTypes[column.Name]; {
		case !found:
			findings = append(findings, inspect.Failf(errcode.TargetColumnMissing, values, "%s is missing, or does not store what is inserted", values.Name))
		case !storesSameValues(actualType, expectedType):
			finding := inspect.Failf(errcode.TargetColumnType, values, "%s has the type %s, expected %s", values.Name, actualType, expectedType)
			findings = append(findings, finding.WithFix("ALTER TABLE %s MODIFY COLUMN %s %s;", table, column.Name, expectedType))
		}
	}
	return findings, nil
}

var (
	lowCardinalityPattern = regexp.MustCompile(`^LowCardinality\((.*)\)$`)
	displayZonePattern    = regexp.MustCompile(`(DateTime)\('[^']*'\)|(DateTime64\(\d), '[^']*'`)
)

// storesSameValues ignores dictionary encoding, the zone in which a time is displayed, and further values of an enum.
func storesSameValues(actualType, expectedType string) bool {
	normalizeType := func(columnType string) string {
		return displayZonePattern.ReplaceAllString(lowCardinalityPattern.ReplaceAllString(columnType, "$1"), "$1$2")
	}
	if members, isEnum := strings.CutPrefix(expectedType, "Enum8("); isEnum {
		members = regexp.QuoteMeta(strings.TrimSuffix(members, ")"))
		return regexp.MustCompile(`^Enum8\((.*, )?` + members + `[,)]`).MatchString(actualType)
	}
	return normalizeType(actualType) == normalizeType(expectedType)
}
