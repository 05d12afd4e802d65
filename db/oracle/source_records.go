package oracle

import (
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/sqlsource"
	"github.com/fccimport/fccimport/pipeline/table"
	"github.com/fccimport/fccimport/pipeline/views"
)

const dateFormat = "SYYYY-MM-DD HH24:MI:SS.FF9"

// binaryTypes has the names of both the data dictionary and the driver.
var binaryTypes = []string{"RAW", "LONG RAW", "BLOB", "LongRaw", "LongVarRaw", "VarRaw", "OCIBlobLocator"}

func quoteIdentifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func formatDateSQL(expression, format string) string {
	return "LTRIM(TO_CHAR(" + expression + ", '" + format + "'))"
}

func (sourceServer) BuildColumnSQL(column views.Column, use sqlsource.ColumnUse) (string, table.Column) {
	described := table.Column{Name: column.Name, SourceType: column.Type, Class: table.Text}
	if column.CaseInsensitive {
		described.Name = strings.ToLower(column.Name)
	}
	column.Name = quoteIdentifier(column.Name)
	item := "r." + column.Name
	switch {
	case column.Class == views.Instant && use == sqlsource.Unmapped && !strings.Contains(column.Type, "LOCAL"):
		described.Class = table.Date
		item = formatDateSQL(item, dateFormat+" TZH:TZM")
	case column.Class == views.Instant || column.Class == views.DateTime:
		described.Class = table.Date
		described.IsInstant = column.Class == views.Instant
		described.InUTC = described.IsInstant && use != sqlsource.Mapped
		item = formatDateSQL(buildTimestampExpr(column, described.InUTC), dateFormat)
	case column.Class == views.Integer:
		described.Class = table.Integer
	case column.Type == "BINARY_FLOAT":
		described.Class = table.Float
	case column.Type == "BINARY_DOUBLE":
		described.Class = table.Double
	case column.Class == views.Fractional:
		described.Class = table.Decimal
	case slices.Contains(binaryTypes, column.Type):
		described.Class = table.Binary
	case strings.HasPrefix(strings.ToUpper(column.Type), "INTERVAL"):
		item = "TO_CHAR(" + item + ")"
	case strings.EqualFold(column.Type, "XMLTYPE"):
		item = "XMLSERIALIZE(CONTENT " + item + " AS CLOB)"
	}
	return item, described
}
