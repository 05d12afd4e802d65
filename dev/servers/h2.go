package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// ErrNoJava means that H2 cannot run on this machine.
var ErrNoJava = errors.New("H2 requires Java: put java on PATH")

const debianH2Jar = "/usr/share/java/h2.jar"

// H2 is a running H2 server that uses the PostgreSQL wire protocol. It substitutes for Oracle.
type H2 struct {
	*process
	Port int
}

// StartH2 blocks until the server listens. It returns ErrNoJava if Java is not installed.
func StartH2(ctx context.Context) (*H2, error) {
	// macOS has a java stub on PATH even when no runtime is installed.
	if runInDir(ctx, "", "java", "-version") != nil {
		return nil, errors.Join(ctx.Err(), ErrNoJava)
	}
	jar, err := findH2Jar(ctx)
	if err != nil {
		return nil, err
	}
	port, err := reservePort()
	if err != nil {
		return nil, err
	}
	workDir, err := newWorkspace("h2")
	if err != nil {
		return nil, err
	}
	server := &H2{Port: port, process: &process{
		name:      "H2",
		workspace: workDir,
		command: func() *exec.Cmd {
			// The optimizing JIT compiler costs more than it saves in a short-lived process.
			return exec.CommandContext(context.Background(), "java", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1",
				"-Duser.timezone=UTC", "-Dh2.bindAddress=127.0.0.1", "-cp", jar,
				"org.h2.tools.Server", "-pg", "-pgPort", strconv.Itoa(port), "-ifNotExists", "-baseDir", workDir.dir)
		},
		probe: func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", formatLoopbackAddr(port))
			if err != nil {
				return err
			}
			return conn.Close()
		},
	}}
	if err := server.Restart(ctx); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

// Stop terminates the server, which discards its databases.
func (h *H2) Stop() error {
	return h.stop()
}

// DSN is pgx's connection string for an in-memory database, which the first login creates.
func (h *H2) DSN(database string) string {
	return fmt.Sprintf("host=127.0.0.1 port=%d user=sa password=sa sslmode=disable "+
		"default_query_exec_mode=exec dbname='mem:%s;DB_CLOSE_DELAY=-1'", h.Port, database)
}

func findH2Jar(ctx context.Context) (string, error) {
	if jar := os.Getenv("FCC_TEST_H2_JAR"); jar != "" {
		return filepath.Abs(jar)
	}
	if fileExists(debianH2Jar) {
		return debianH2Jar, nil
	}
	dir, err := installOnce(ctx, "h2", func(dir string) error {
		if !isOnPath("apt-get") {
			return errors.New("set FCC_TEST_H2_JAR to the jar of H2 2.1")
		}
		return unpackDebian(ctx, dir, "libh2-java")
	})
	return filepath.Join(dir, debianH2Jar), err
}
