package servers

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/creack/pty"
)

// ClickHouse is a running server. Kill, Restart and Stop are not safe for concurrent use.
type ClickHouse struct {
	*process
	Admin Login
	DB    *sql.DB // as Admin
	// Auditor may read every database, and has readonly = 1.
	Auditor Login
	// Restricted has an administrator's grants. In its database, which a test must create, a row policy hides
	// the latency rows with an id above 1.
	Restricted Login

	addrs    map[Protocol]string
	accounts map[Privileges]Login
	terminal []*os.File
}

var schemes = map[Protocol]string{Native: "clickhouse", HTTP: "http"}

// StartClickHouse blocks until the server accepts queries. ctx applies only to startup.
func StartClickHouse(ctx context.Context) (*ClickHouse, error) {
	server := &ClickHouse{}
	if err := server.start(ctx); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

// Stop terminates the server and deletes its data.
func (c *ClickHouse) Stop() error {
	err := errors.Join(closePool(c.DB), c.stop())
	for _, file := range c.terminal {
		err = errors.Join(err, file.Close())
	}
	c.terminal = nil
	return err
}

// WithProtocol returns login with the scheme and address of protocol.
func (c *ClickHouse) WithProtocol(protocol Protocol, login Login) Login {
	login.Scheme = schemes[protocol]
	login.Addr = c.addrs[protocol]
	return login
}

func (c *ClickHouse) start(ctx context.Context) error {
	protocol, err := getEnvChoice("FCC_TEST_CLICKHOUSE_PROTOCOL", Native, HTTP)
	if err != nil {
		return err
	}
	nativePort, nativeErr := reservePort()
	httpPort, httpErr := reservePort()
	if err := errors.Join(nativeErr, httpErr); err != nil {
		return err
	}
	c.addrs = map[Protocol]string{Native: formatLoopbackAddr(nativePort), HTTP: formatLoopbackAddr(httpPort)}
	c.Admin = c.WithProtocol(protocol, Login{User: "admin", Password: newPassword()})
	c.Auditor = c.Admin.withCredentials("auditor", newPassword())
	c.Restricted = c.Admin.withCredentials("restricted", newPassword()).WithDatabase(namePrefix + "restricted")
	c.accounts = map[Privileges]Login{}
	// The embedded build reads its users only at start.
	for _, privileges := range []Privileges{ReadOnly, ClickHouseImporter, ClickHouseWriter, ClickHouseMigrator} {
		c.accounts[privileges] = c.Admin.withCredentials(newUniqueName(), newPassword())
	}
	c.DB, err = OpenClickHouse(c.Admin)
	if err != nil {
		return err
	}
	workDir, err := newWorkspace("clickhouse")
	if err != nil {
		return err
	}
	c.process = &process{name: "ClickHouse", workspace: workDir, probe: c.probeBothProtocols}
	if err := c.writeConfig(workDir, nativePort, httpPort); err != nil {
		return err
	}
	c.command, err = c.findProgram(ctx, workDir)
	if err != nil {
		return err
	}
	return c.Restart(ctx)
}

func (c *ClickHouse) findProgram(ctx context.Context, workDir *workspace) (func() *exec.Cmd, error) {
	config := "--config-file=" + workDir.joinPath("config.xml")
	if isOnPath("clickhouse") {
		return func() *exec.Cmd {
			cmd := exec.CommandContext(context.Background(), "clickhouse", "server", config)
			// Otherwise it forks, and Kill would reach only the watchdog.
			cmd.Env = append(os.Environ(), "CLICKHOUSE_WATCHDOG_ENABLE=0")
			return cmd
		}, nil
	}
	host, err := installChdb(ctx)
	if err != nil {
		return nil, err
	}
	// Outside interactive mode, the embedded build can abort when a client is killed.
	controller, terminal, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a pseudo-terminal for ClickHouse: %w", err)
	}
	c.terminal = []*os.File{controller, terminal}
	// It writes progress to the terminal, and would block on a full buffer. Stop terminates the copy.
	go func() { _, _ = io.Copy(io.Discard, controller) }()
	args := slices.Concat(host[1:], []string{"--interactive", config, "--path=" + workDir.joinPath("data"), "--query=" + listenForever})
	return func() *exec.Cmd {
		cmd := exec.CommandContext(context.Background(), host[0], args...)
		cmd.Stdin = terminal
		cmd.Env = append(os.Environ(), "HOME="+workDir.dir) // isolates it from the user's settings and history
		return cmd
	}, nil
}

func (c *ClickHouse) probeBothProtocols(ctx context.Context) error {
	for protocol := range c.addrs {
		pool, err := OpenClickHouse(c.WithProtocol(protocol, c.Admin))
		if err != nil {
			return err
		}
		if err := errors.Join(pool.PingContext(ctx), pool.Close()); err != nil {
			return err
		}
	}
	return nil
}

// OpenClickHouse opens a connection pool with the protocol of login.
func OpenClickHouse(login Login) (*sql.DB, error) {
	options, err := clickhouse.ParseDSN(login.URL())
	if err != nil {
		return nil, err
	}
	pool := clickhouse.OpenDB(options)
	pool.SetMaxOpenConns(0) // the driver's default is 10
	return pool, nil
}
