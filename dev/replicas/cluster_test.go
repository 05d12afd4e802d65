//go:build replicas

package replicas

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
)

// waitTimeout bounds every wait. It covers a restart, and the expiry of a Keeper session.
const waitTimeout = 3 * time.Minute

var (
	binary      rig.Binary
	adminLogins []servers.Login
)

func TestMain(m *testing.M) {
	var err error
	adminLogins, err = servers.ParseReplicaLogins()
	if err != nil {
		log.Fatal(err)
	}
	if os.Getenv("FCC_TEST_REPLICA_COMMAND") == "" {
		log.Fatal("the build tag replicas needs FCC_TEST_REPLICA_COMMAND; see doc.go")
	}
	directory, err := os.MkdirTemp("", "fccimport-replicas-")
	if err == nil {
		binary, err = rig.Build(context.Background(), directory)
	}
	if err != nil {
		log.Fatal(err)
	}
	servers.Main(m, func() error { return os.RemoveAll(directory) })
}

// replica is one server's copy of a test database.
type replica struct {
	t      *testing.T
	number int
	name   string // the macro {replica}
	login  servers.Login
	db     *sql.DB
	isDown bool
}

// cluster is one database on every replica.
type cluster []*replica

// newCluster creates an empty database with engine, which is Atomic or Replicated.
func newCluster(t *testing.T, engine string) (c cluster) {
	t.Helper()
	name := "fcc_" + strings.ToLower(rand.Text()[:12])
	if engine == "Replicated" {
		engine = "Replicated('/fccimport_test/" + name + "', '{shard}', '{replica}')"
	}
	for i, login := range adminLogins {
		serverDB := must(servers.OpenClickHouse(login))(t)
		must(serverDB.ExecContext(t.Context(), "CREATE DATABASE "+name+" ENGINE = "+engine))(t)
		r := &replica{t: t, number: i + 1, login: login.WithDatabase(name)}
		r.db = must(servers.OpenClickHouse(r.login))(t)
		r.name = r.queryValue("SELECT getMacro('replica')")
		c = append(c, r)
		t.Cleanup(func() {
			r.start()
			must(serverDB.ExecContext(context.Background(), "DROP DATABASE "+name+" SYNC"))(t)
			require.NoError(t, serverDB.Close())
			require.NoError(t, r.db.Close())
		})
	}
	return c
}

// formatURL returns a URL with the address of each replica, in order.
func (c cluster) formatURL(options ...string) string {
	var addresses []string
	for _, r := range c {
		addresses = append(addresses, r.login.Addr)
	}
	login := c[0].login.WithAddr(strings.Join(addresses, ","))
	login.Options = strings.Trim(strings.Join(append(options, login.Options), "&"), "&")
	return login.URL()
}

func (c cluster) execOnEach(statements ...string) {
	for _, r := range c {
		r.exec(statements...)
	}
}

func (r *replica) exec(statements ...string) {
	r.t.Helper()
	for _, statement := range statements {
		_, err := r.db.ExecContext(r.t.Context(), statement)
		require.NoError(r.t, err, "replica %d: %s", r.number, statement)
	}
}

func (r *replica) queryValue(query string) string {
	r.t.Helper()
	return must(rig.QueryRows(r.t.Context(), r.db, query))(r.t)[0][0]
}

// waitUntil polls until condition, an SQL expression, is true on the replica.
func (r *replica) waitUntil(condition string) {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		rows, err := rig.QueryRows(context.Background(), r.db, "SELECT toUInt8("+condition+")")
		return err == nil && rows[0][0] == "1"
	}, waitTimeout, 50*time.Millisecond, "replica %d: %s", r.number, condition)
}

func (r *replica) runControlCommand(action string) {
	r.t.Helper()
	script := fmt.Sprintf("%s %s %d", os.Getenv("FCC_TEST_REPLICA_COMMAND"), action, r.number)
	output, err := exec.CommandContext(context.Background(), "sh", "-c", script).CombinedOutput()
	require.NoError(r.t, err, "%s: %s", script, output)
}

func (r *replica) kill() {
	r.runControlCommand("kill")
	r.isDown = true
}

// start starts a replica that was killed, and waits until its tables are writable.
func (r *replica) start() {
	if !r.isDown {
		return
	}
	r.runControlCommand("start")
	r.waitUntil("(SELECT count() > 0 AND sum(is_readonly) = 0 FROM system.replicas WHERE database = currentDatabase())")
	r.isDown = false
}

// waitUntilOneIsInactive waits until Keeper has noticed a killed replica.
func (r *replica) waitUntilOneIsInactive() {
	r.waitUntil("(SELECT max(active_replicas) = 2 FROM system.replicas WHERE database = currentDatabase())")
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}
