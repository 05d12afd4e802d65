package legacy

import (
	"bufio"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// Create executes schema on MySQL, and loads tables.
func Create(ctx context.Context, db *sql.DB, schema string, tables ...Table) error {
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return fmt.Errorf("create the legacy tables: %w", err)
	}
	return Load(ctx, db, tables...)
}

// Load adds rows to tables on MySQL.
func Load(ctx context.Context, db *sql.DB, tables ...Table) error {
	for _, table := range tables {
		if err := loadTable(ctx, db, table); err != nil {
			return fmt.Errorf("load %s: %w", table.Name, err)
		}
	}
	return nil
}

func loadTable(ctx context.Context, db *sql.DB, table Table) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	writtenRows := make(chan int64, 1)
	go func() {
		rows, err := writeRows(writer, table)
		writer.CloseWithError(err)
		writtenRows <- rows
	}()
	name := rand.Text()
	mysql.RegisterReaderHandler(name, func() io.Reader { return reader })
	defer mysql.DeregisterReaderHandler(name)
	result, err := db.ExecContext(ctx, fmt.Sprintf(
		"SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s CHARACTER SET utf8mb4 (%s)",
		name, table.Name, strings.Join(table.Columns, ", ")))
	if err != nil {
		return err
	}
	// LOAD DATA LOCAL skips a duplicate with only a warning.
	if loadedRows, err := result.RowsAffected(); err != nil || loadedRows != <-writtenRows {
		return fmt.Errorf("LOAD DATA inserted only %d rows: %w", loadedRows, err)
	}
	return nil
}

var escaper = strings.NewReplacer("\\", `\\`, "\t", `\t`, "\n", `\n`)

func writeRows(writer io.Writer, table Table) (rows int64, err error) {
	out := bufio.NewWriterSize(writer, 1<<16)
	var line []byte
	for row := range table.Rows {
		line = line[:0]
		for _, value := range row {
			if value.Valid {
				line = append(append(line, escaper.Replace(value.String)...), '\t')
			} else {
				line = append(line, "\\N\t"...)
			}
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return rows, err
		}
		rows++
	}
	return rows, out.Flush()
}
