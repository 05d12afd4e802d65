package servers

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const dropTimeout = time.Minute

// sharedServer is a lazily started server that all tests of one binary share.
type sharedServer[S interface{ Stop() error }] struct {
	once    sync.Once
	server  S
	err     error
	started bool
}

func (s *sharedServer[S]) get(t testing.TB, start func(context.Context) (S, error)) S {
	t.Helper()
	s.once.Do(func() {
		s.server, s.err = start(context.Background())
		s.started = s.err == nil
	})
	require.NoError(t, s.err)
	return s.server
}

func (s *sharedServer[S]) stop() error {
	if !s.started {
		return nil
	}
	return s.server.Stop()
}

var (
	sharedMySQL      sharedServer[*MySQL]
	sharedClickHouse sharedServer[*ClickHouse]
)

// Main implements TestMain: it runs the tests, calls stopOthers, stops the shared servers,
// and exits.
func Main(m *testing.M, stopOthers ...func() error) {
	code := m.Run()
	for _, stop := range append(stopOthers, sharedMySQL.stop, sharedClickHouse.stop) {
		if err := stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stop a shared server:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// PrintWarning writes message to stderr and /dev/tty, since `go test` hides the output of a passing package.
func PrintWarning(message string) {
	fmt.Fprintln(os.Stderr, message)
	_ = os.WriteFile("/dev/tty", []byte("\n*** "+message+" ***\n\n"), 0o600) // There may be no terminal.
}

// SharedMySQL is the test binary's MySQL, started on first use. Never kill it.
func SharedMySQL(t testing.TB) *MySQL {
	t.Helper()
	return sharedMySQL.get(t, func(ctx context.Context) (*MySQL, error) { return StartMySQL(ctx, MySQLOptions{}) })
}

// SharedClickHouse is the test binary's ClickHouse, started on first use. Never kill it.
func SharedClickHouse(t testing.TB) *ClickHouse {
	t.Helper()
	return sharedClickHouse.get(t, StartClickHouse)
}

// StartPrivateMySQL starts a server that the test may kill, and stops it on cleanup.
func StartPrivateMySQL(t testing.TB, options MySQLOptions) *MySQL {
	t.Helper()
	server, err := StartMySQL(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return server
}

// StartPrivateClickHouse starts a server that the test may kill, and stops it on cleanup.
func StartPrivateClickHouse(t testing.TB) *ClickHouse {
	t.Helper()
	server, err := StartClickHouse(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return server
}

// CreateTestDatabase creates an empty utf8mb4 database, and drops it on cleanup.
func (m *MySQL) CreateTestDatabase(t testing.TB) *Database {
	t.Helper()
	return m.createTestDatabase(t, "")
}

// CreateTestSourceDatabase is CreateTestDatabase with the character set in FCC_TEST_CHARSET.
func (m *MySQL) CreateTestSourceDatabase(t testing.TB) *Database {
	t.Helper()
	charset, err := SourceCharset()
	require.NoError(t, err)
	return m.createTestDatabase(t, charset)
}

func (m *MySQL) createTestDatabase(t testing.TB, charset string) *Database {
	t.Helper()
	database, err := m.CreateDatabase(t.Context(), charset)
	require.NoError(t, err)
	dropOnCleanup(t, database, m.process)
	return database
}

// CreateTestDatabase creates an empty database, and drops it on cleanup.
func (c *ClickHouse) CreateTestDatabase(t testing.TB) *Database {
	t.Helper()
	database, err := c.CreateDatabase(t.Context())
	require.NoError(t, err)
	dropOnCleanup(t, database, c.process)
	return database
}

// CreateTestAccount calls CreateAccount, and fails the test on an error.
func (d *Database) CreateTestAccount(t testing.TB, privileges Privileges) Login {
	t.Helper()
	account, err := d.CreateAccount(t.Context(), privileges)
	require.NoError(t, err)
	return account
}

func dropOnCleanup(t testing.TB, database *Database, server *process) {
	t.Cleanup(func() {
		if isKilled := server.PID() == 0; isKilled {
			require.NoError(t, database.DB.Close())
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), dropTimeout)
		defer cancel()
		require.NoError(t, database.Drop(ctx))
	})
}

// Open opens an fccimport adapter with login, and closes it on cleanup.
func Open[A io.Closer](t testing.TB, login Login, open func(*url.URL) (A, error)) A {
	t.Helper()
	u, err := url.Parse(login.URL())
	require.NoError(t, err)
	adapter, err := open(u)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, adapter.Close()) })
	return adapter
}
