package oracle

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
)

// h2Rows is a result set in the format that go-ora returns.
type h2Rows struct {
	fields       []pgconn.FieldDescription
	rows         [][]driver.Value
	affectedRows int64
}

// queryAllRows uses the simple query protocol, because an error in the extended protocol breaks the H2 connection.
func queryAllRows(ctx context.Context, conn *pgx.Conn, text string) (*h2Rows, error) {
	results := conn.PgConn().Exec(ctx, text)
	result := &h2Rows{}
	for results.NextResult() {
		reader := results.ResultReader()
		result.fields = slices.Clone(reader.FieldDescriptions())
		resultSet := reader.Read()
		for _, raw := range resultSet.Rows {
			result.rows = append(result.rows, sqlstore.Map(raw, func(value []byte) driver.Value {
				if value == nil {
					return nil
				}
				return string(value)
			}))
		}
		result.affectedRows += resultSet.CommandTag.RowsAffected()
	}
	return result, results.Close()
}

func (r *h2Rows) Columns() []string {
	return sqlstore.Map(r.fields, func(field pgconn.FieldDescription) string { return strings.ToUpper(field.Name) })
}

var goOraTypes = map[uint32]string{
	pgtype.VarcharOID: "NCHAR", pgtype.TextOID: "NCHAR", pgtype.BPCharOID: "CHAR", pgtype.Float8OID: "IBDouble",
	pgtype.TimestampOID: "TimeStampDTY", pgtype.TimestamptzOID: "TimeStampTZ_DTY",
}

func (r *h2Rows) ColumnTypeDatabaseTypeName(index int) string {
	return cmp.Or(goOraTypes[r.fields[index].DataTypeOID], "NUMBER")
}

// ColumnTypeLength returns 0 only for a NULL column, the only one that H2 reports as type text.
func (r *h2Rows) ColumnTypeLength(index int) (int64, bool) {
	if r.fields[index].DataTypeOID == pgtype.TextOID {
		return 0, true
	}
	return 1, true
}

func (r *h2Rows) Close() error { return nil }

func (r *h2Rows) Next(values []driver.Value) error {
	if len(r.rows) == 0 {
		return io.EOF
	}
	copy(values, r.rows[0])
	r.rows = r.rows[1:]
	return nil
}
