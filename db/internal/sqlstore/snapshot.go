package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

// placeholderTable is the table that the statements of snapshot.sql name in place of any.
const placeholderTable = "fcc_legacy_views"

// sharedTableStatements select the import's rows of the tables that the platform writes too.
var sharedTableStatements = map[string]string{"fcc_test": "ReadAnchorRecords", "fcc_activation": "ReadActivationRecords", "fcc_test_device": "ReadDeviceRecords"}

// Session is a connection or a transaction.
type Session interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Snapshots reads and restores whole control tables, in the same form for each vendor.
type Snapshots struct {
	Statements sqlfiles.Statements
	// SelectDate returns SQL for a date column that scans as a time.Time or as text in store.SnapshotTimeLayout.
	SelectDate func(column string) string
	// Bind returns the SQL and the argument for the value at index of a statement. A date is text.
	Bind func(index int, column table.Column, value driver.Value) (string, any)
	// RowsPerInsert is the maximum number of rows in one statement.
	RowsPerInsert int
}

func (s *Snapshots) getStatement(name, tableName string) string {
	return strings.Replace(s.Statements.Get(name), placeholderTable, tableName, 1)
}

func (s *Snapshots) describeTable(ctx context.Context, session Session, spec store.ControlTable) (columns []table.Column, err error) {
	rows, err := session.QueryContext(ctx, s.getStatement("DescribeControlTable", spec.Name))
	if err != nil {
		return nil, fmt.Errorf("describe %s: %w", spec.Name, err)
	}
	defer rows.Close()
	columnTypes, err := rows.ColumnTypes()
	for _, columnType := range columnTypes {
		column := table.Column{Name: strings.ToLower(columnType.Name()), SourceType: columnType.DatabaseTypeName(), Class: table.Text}
		if typeName := strings.ToUpper(column.SourceType); strings.Contains(typeName, "DATE") || strings.Contains(typeName, "TIMESTAMP") {
			column.Class = table.Date
		} else if strings.HasSuffix(typeName, "INT") || typeName == "NUMBER" || typeName == "DECIMAL" {
			column.Class = table.Integer
		}
		if spec.Columns == nil || slices.Contains(spec.Columns, column.Name) {
			columns = append(columns, column)
		}
	}
	return columns, cmp.Or(err, rows.Err())
}

// ReadTable implements store.SnapshotReader.
func (s *Snapshots) ReadTable(ctx context.Context, session Session, spec store.ControlTable) (*table.Batch, error) {
	columns, err := s.describeTable(ctx, session, spec)
	if err != nil {
		return nil, err
	}
	items := Map(columns, func(column table.Column) string {
		if column.Class == table.Date {
			return s.SelectDate("r." + column.Name)
		}
		return "r." + column.Name
	})
	statement := s.getStatement(cmp.Or(sharedTableStatements[spec.Name], "ReadControlTable"), spec.Name)
	rows, err := session.QueryContext(ctx, strings.Replace(statement, "r.*", strings.Join(items, ", "), 1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", spec.Name, err)
	}
	defer rows.Close()
	batch := table.NewBatch(columns)
	destinations := Map(batch.Vectors, func(vector *table.Vector) any { return vectorScanner{vector} })
	for rows.Next() {
		if err := rows.Scan(destinations...); err != nil {
			return nil, fmt.Errorf("read %s: %w", spec.Name, err)
		}
	}
	return batch, rows.Err()
}

// vectorScanner appends each scanned value.
type vectorScanner struct{ vector *table.Vector }

func (s vectorScanner) Scan(value any) error {
	if date, isDate := value.(time.Time); isDate {
		value = date.Format(store.SnapshotTimeLayout)
	}
	s.vector.Append(value)
	return nil
}

// RestoreTable writes the rows of snapshot in transaction.
func (s *Snapshots) RestoreTable(ctx context.Context, transaction Session, snapshot store.TableSnapshot) error {
	actualColumns, err := s.describeTable(ctx, transaction, snapshot.ControlTable)
	if err != nil {
		return err
	}
	for _, batch := range snapshot.Batches {
		// Only the database's own names reach the SQL text.
		var columns []table.Column
		for _, column := range batch.Columns {
			index := table.FindColumn(actualColumns, column.Name)
			if name := snapshot.Name + "." + column.Name; index < 0 {
				return errcode.SnapshotTooNew.Errorf(errcode.Values{Name: name}, "the control database lacks the column %s of the snapshot", name)
			}
			columns = append(columns, actualColumns[index])
		}
		for rows := batch.ListRows(); len(rows) > 0; {
			statement, args, rowCount := s.buildWrite(snapshot.ControlTable, columns, rows)
			if _, err := transaction.ExecContext(ctx, statement, args...); err != nil {
				return fmt.Errorf("restore %s: %w", snapshot.Name, err)
			}
			rows = rows[rowCount:]
		}
	}
	return nil
}

// buildWrite returns the statement that writes the first rowCount of rows.
func (s *Snapshots) buildWrite(spec store.ControlTable, columns []table.Column, rows []table.Row) (statement string, args []any, rowCount int) {
	const maxValueBytes = 1 << 20 // well below MySQL's smallest default packet limit
	var valueBytes int
	bindValue := func(column table.Column, row table.Row) string {
		value := row.Get(column.Name)
		if text, isText := value.([]byte); isText {
			value = string(text)
			valueBytes += len(text)
		}
		parameter, arg := s.Bind(len(args), column, value)
		args = append(args, arg)
		return parameter
	}
	if spec.IsSeeded {
		assign := func(column table.Column) string { return column.Name + " = " + bindValue(column, rows[0]) }
		assignments := strings.Join(Map(columns, assign), ", ")
		prefix, _, _ := strings.Cut(s.getStatement("UpdateSnapshotRow", spec.Name), "views_text")
		condition := assign(columns[table.FindColumn(columns, spec.Key[0])])
		return prefix + assignments + " WHERE " + condition, args, 1
	}
	var tuples []string
	for ; rowCount < min(len(rows), s.RowsPerInsert) && valueBytes < maxValueBytes; rowCount++ {
		tuples = append(tuples, "("+strings.Join(Map(columns, func(column table.Column) string { return bindValue(column, rows[rowCount]) }), ", ")+")")
	}
	prefix, _, _ := strings.Cut(s.getStatement("InsertSnapshotRows", spec.Name), "views_hash")
	names := Map(columns, func(column table.Column) string { return column.Name })
	return prefix + strings.Join(names, ", ") + ") VALUES " + strings.Join(tuples, ", "), args, rowCount
}
