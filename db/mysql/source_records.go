package mysql

import (
	"fmt"
	"strings"

	"github.com/fccimport/fccimport/db/internal/sqlsource"
	"github.com/fccimport/fccimport/pipeline/table"
	"github.com/fccimport/fccimport/pipeline/views"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

var recordStatements = sqlfiles.Load("mysql/records.sql")

// classesByType has the types whose values are neither integers nor bytes.
var classesByType = map[string]table.Class{
	"decimal": table.Decimal, "float": table.Float, "double": table.Double, "year": table.Integer,
	"date": table.Date, "datetime": table.Date, "timestamp": table.Date,
	"time": table.Text, "enum": table.Text, "set": table.Text, "json": table.Text, "null": table.Text,
}

func quoteIdentifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (sourceServer) BuildColumnSQL(column views.Column, use sqlsource.ColumnUse) (string, table.Column) {
	described := table.Column{Name: column.Name, SourceType: column.Type, Class: table.Binary}
	if class, found := classesByType[column.Type]; found {
		described.Class = class
	}
	if column.Class == views.Integer {
		described.Class = table.Integer
	} else if strings.HasSuffix(column.Type, "char") || strings.HasSuffix(column.Type, "text") {
		described.Class = table.Text
	}
	item := "r." + quoteIdentifier(column.Name)
	if column.Class == views.Instant && use == sqlsource.Unmapped {
		described.IsInstant = true
		described.InUTC = true
		item = fmt.Sprintf("IF(UNIX_TIMESTAMP(%[1]s) > 0, CAST('1970-01-01' AS DATETIME) + INTERVAL UNIX_TIMESTAMP(%[1]s) SECOND, %[1]s)", item)
	}
	return item, described
}
