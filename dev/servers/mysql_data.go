package servers

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// copyEmptyData creates a data directory at target. Initialization takes
// seconds, so it runs once per program and the cached result is copied.
func (p mysqlProgram) copyEmptyData(ctx context.Context, target string) error {
	dir, err := installOnce(ctx, "mysql-data-"+shortHash(p.path+p.version), func(dir string) error {
		return p.initializeDataDir(ctx, filepath.Join(dir, "data"))
	})
	if err != nil {
		return err
	}
	return os.CopyFS(target, os.DirFS(filepath.Join(dir, "data")))
}

func (p mysqlProgram) initializeDataDir(ctx context.Context, data string) error {
	if err := os.Mkdir(data, 0o700); err != nil {
		return err
	}
	switch p.flavor() {
	case MariaDB:
		return p.bootstrapMariaDB(ctx, data)
	case MySQL57:
		return runCommand(p.buildCommand(ctx, "--initialize-insecure", "--datadir="+data))
	default:
		return runCommand(p.buildCommand(ctx, "--initialize-insecure", "--datadir="+data, "--innodb-redo-log-capacity=8M", "--innodb-doublewrite=0"))
	}
}

// bootstrapMariaDB avoids mariadb-install-db, which also requires the client packages.
func (p mysqlProgram) bootstrapMariaDB(ctx context.Context, data string) error {
	script := bytes.NewBufferString("CREATE DATABASE IF NOT EXISTS mysql;\nUSE mysql;\nSET @auth_root_socket = 'root';\n")
	for _, part := range []string{"system_tables", "performance_tables", "system_tables_data"} {
		pattern := filepath.Join(p.baseDir(), "share", "m*", "m*_"+part+".sql")
		files, err := filepath.Glob(pattern)
		if err != nil || len(files) == 0 {
			return fmt.Errorf("no file of the MariaDB installation matches %s", pattern)
		}
		statements, err := os.ReadFile(files[0])
		if err != nil {
			return err
		}
		script.Write(statements)
	}
	cmd := p.buildCommand(ctx, "--bootstrap", "--datadir="+data)
	cmd.Stdin = script
	return runCommand(cmd)
}
