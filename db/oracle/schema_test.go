package oracle

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/internal/dburl"
	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/servers"
)

// If this environment variable holds an administrator's URL, all tests run on that Oracle server instead of H2.
const urlVariable = "FCC_TEST_ORACLE_URL"

var sharedH2 = sync.OnceValues(func() (*servers.H2, error) { return servers.StartH2(context.Background()) })

func TestMain(m *testing.M) {
	if os.Getenv(urlVariable) != "" {
		servers.Main(m)
	}
	h2, err := sharedH2()
	if errors.Is(err, servers.ErrNoJava) && os.Getenv("CI") == "" {
		servers.PrintWarning("THE ORACLE TESTS ARE SKIPPED: " + err.Error())
	}
	if err != nil {
		servers.Main(m)
	}
	servers.Main(m, h2.Stop)
}

// schema is an empty test schema with an owner account and a reader account.
type schema struct {
	t             *testing.T
	name          string
	owner, reader endpoint
	readerName    string // empty on H2, where the tests use no grants
}

func newSchema(t *testing.T) *schema {
	t.Helper()
	name := "FCC_" + rand.Text()[:12]
	if adminURL := os.Getenv(urlVariable); adminURL != "" {
		return &schema{t, name, createUser(t, adminURL, name, "CREATE SESSION, CREATE TABLE, CREATE SEQUENCE, CREATE VIEW, UNLIMITED TABLESPACE"),
			createUser(t, adminURL, name+"_R", "CREATE SESSION"), name + "_R"}
	}
	h2, err := sharedH2()
	if errors.Is(err, servers.ErrNoJava) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	db, err := openH2(t.Context(), h2.DSN(name))
	require.NoError(t, err)
	return &schema{t: t, name: name, owner: db.newEndpoint("OWNER"), reader: db.newEndpoint("READER")}
}

func createUser(t *testing.T, adminURL, name, privileges string) endpoint {
	t.Helper()
	u, err := dburl.Parse(adminURL)
	require.NoError(t, err)
	dbEndpoint, err := parseEndpoint(u)
	require.NoError(t, err)
	admin := closeOnCleanup(t, newControl(dbEndpoint, ""))
	password := "p_1" + rand.Text()[:20]
	execStatements(t, admin.db, fmt.Sprintf(`CREATE USER %s IDENTIFIED BY "%s"`, name, password), "GRANT "+privileges+" TO "+name)
	t.Cleanup(func() {
		if _, err := admin.db.ExecContext(context.Background(), "DROP USER "+name+" CASCADE"); err != nil {
			t.Logf("DROP USER %s failed; drop it manually: %v", name, err)
		}
	})
	u.User = url.UserPassword(name, password)
	dbEndpoint, err = parseEndpoint(u)
	require.NoError(t, err)
	return dbEndpoint
}

func closeOnCleanup[S interface{ Close() error }](t *testing.T, store S) S {
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

func execStatements(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func (s *schema) openAsOwner() *Control { return closeOnCleanup(s.t, newControl(s.owner, "")) }

func (s *schema) openMigratedControl() *Control {
	s.t.Helper()
	control := s.openAsOwner()
	require.NoError(s.t, control.Migrate(s.t.Context()))
	return control
}

var oracleTypeReplacer = strings.NewReplacer(" AUTO_INCREMENT", "", "BIGINT", "NUMBER(19)", "VARCHAR", "VARCHAR2", "DATETIME", "TIMESTAMP")

// newLegacySchema creates the source schema, loads tables, and grants SELECT on them to the reader.
func newLegacySchema(t *testing.T, tables ...legacy.Table) *schema {
	t.Helper()
	s := newSchema(t)
	db := s.openAsOwner().db
	execStatements(t, db, servers.SplitStatements(oracleTypeReplacer.Replace(legacy.WideSchema))...)
	for _, table := range tables {
		s.loadTable(table)
		if s.readerName != "" {
			execStatements(t, db, "GRANT SELECT ON "+table.Name+" TO "+s.readerName)
		}
	}
	s.waitForDDL()
	return s
}

// alterTables executes statements as the schema owner.
func (s *schema) alterTables(statements ...string) {
	s.t.Helper()
	execStatements(s.t, s.openAsOwner().db, statements...)
	s.waitForDDL()
}

// waitForDDL waits until a read-only transaction can see recent DDL. Oracle's snapshot timestamps have a
// granularity of several seconds, so an earlier query would fail with ORA-01466.
func (s *schema) waitForDDL() {
	if s.readerName != "" {
		time.Sleep(7 * time.Second)
	}
}

func (s *schema) loadTable(table legacy.Table) {
	s.t.Helper()
	var rows [][]sql.NullString
	for row := range table.Rows {
		rows = append(rows, slices.Clone(row))
	}
	if len(rows) == 0 {
		return
	}
	params := binds{}
	values := make([]string, len(table.Columns))
	for i, name := range table.Columns {
		params["v_"+name] = sqlstore.Map(rows, func(row []sql.NullString) string {
			if !row[i].Valid {
				return ""
			}
			return row[i].String
		})
		values[i] = ":v_" + name
		if strings.HasSuffix(name, "_date") {
			values[i] = "TO_TIMESTAMP(" + values[i] + ", 'YYYY-MM-DD HH24:MI:SS.FF3')"
		}
	}
	_, err := s.openAsOwner().db.ExecContext(s.t.Context(),
		fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table.Name, strings.Join(table.Columns, ", "), strings.Join(values, ", ")), params.toArgs()...)
	require.NoError(s.t, err, table.Name)
}

func (s *schema) openSource() *Source { return closeOnCleanup(s.t, newSource(s.reader, s.name)) }
