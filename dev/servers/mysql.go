package servers

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os/exec"

	"github.com/go-sql-driver/mysql"
)

// MySQLOptions configures a server. The zero value is suitable for tests.
type MySQLOptions struct {
	// BufferPoolMB defaults to 256.
	BufferPoolMB int
	// Arguments are passed to the server, and override the defaults.
	Arguments []string
}

// MySQL is a running server. Kill, Restart and Stop are not safe for concurrent use.
type MySQL struct {
	*process
	Flavor Flavor
	Admin  Login
	DB     *sql.DB // as Admin, with no default database
}

// StartMySQL blocks until the server accepts queries. ctx applies only to startup.
func StartMySQL(ctx context.Context, options MySQLOptions) (*MySQL, error) {
	server := &MySQL{}
	if err := server.start(ctx, options); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

// Stop terminates the server and deletes its data.
func (m *MySQL) Stop() error {
	return errors.Join(closePool(m.DB), m.stop())
}

func (m *MySQL) start(ctx context.Context, options MySQLOptions) error {
	program, err := findMySQL(ctx)
	if err != nil {
		return err
	}
	port, err := reservePort()
	if err != nil {
		return err
	}
	m.Flavor = program.flavor()
	m.Admin = Login{Scheme: "mysql", Addr: formatLoopbackAddr(port), User: "admin", Password: newPassword()}
	m.DB, err = OpenMySQL(m.Admin)
	if err != nil {
		return err
	}
	workDir, err := newWorkspace("mysql")
	if err != nil {
		return err
	}
	args := append(buildTuningArguments(options),
		"--datadir="+workDir.joinPath("data"), "--tmpdir="+workDir.dir, "--init-file="+workDir.joinPath("init.sql"),
		"--socket="+workDir.joinPath("socket"), "--pid-file="+workDir.joinPath("pid"), "--secure-file-priv="+workDir.dir,
		"--bind-address=127.0.0.1", fmt.Sprintf("--port=%d", port))
	m.process = &process{
		name:      "MySQL " + string(m.Flavor),
		workspace: workDir,
		command:   func() *exec.Cmd { return program.buildCommand(context.Background(), args...) },
		probe:     m.DB.PingContext,
	}
	if err := program.copyEmptyData(ctx, workDir.joinPath("data")); err != nil {
		return err
	}
	createAdmin := fmt.Sprintf("CREATE USER IF NOT EXISTS %[1]s IDENTIFIED BY '%[2]s';\nGRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;\n",
		m.Admin.User, m.Admin.Password)
	if err := workDir.writeFile("init.sql", createAdmin); err != nil {
		return err
	}
	return m.Restart(ctx)
}

func buildTuningArguments(options MySQLOptions) []string {
	args := []string{
		fmt.Sprintf("--innodb-buffer-pool-size=%dM", cmp.Or(options.BufferPoolMB, 256)),
		"--max-connections=500", "--max-allowed-packet=64M", "--local-infile=1",
		"--skip-name-resolve", "--skip-log-bin", "--character-set-server=utf8mb4",
		// Many concurrent servers would exhaust the kernel's asynchronous I/O contexts.
		"--innodb-use-native-aio=0", "--loose-mysqlx=OFF",
		// Committed data still survives Kill, though not a power failure.
		"--innodb-doublewrite=0", "--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync",
		"--innodb-file-per-table=0", "--performance-schema=OFF", "--loose-sync-frm=0",
	}
	return append(args, options.Arguments...)
}

// OpenMySQL opens a pool that reads DATETIME columns as local times labeled UTC.
func OpenMySQL(login Login) (*sql.DB, error) {
	config, err := mysql.ParseDSN("/?" + login.Options)
	if err != nil {
		return nil, err
	}
	config.Addr = login.Addr
	config.User = login.User
	config.Passwd = login.Password
	config.DBName = login.Database
	config.ParseTime = true
	config.MultiStatements = true
	config.Logger = &mysql.NopLogger{} // tests kill servers, so connection errors are expected
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func closePool(pool *sql.DB) error {
	if pool == nil {
		return nil
	}
	return pool.Close()
}
