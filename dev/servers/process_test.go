package servers_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
)

func TestCleanupAfterParentIsKilled(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		fmt.Println(servers.StartPrivateClickHouse(t).Admin.Addr)
		time.Sleep(time.Minute)
		return
	}
	temp := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1", "TMPDIR="+temp)
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	var addr string
	_, err = fmt.Fscanln(output, &addr)
	require.NoError(t, err)
	isListening := func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
		return err == nil && conn.Close() == nil
	}
	require.True(t, isListening())

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.Eventually(t, func() bool {
		remainingPaths, err := filepath.Glob(filepath.Join(temp, "fcc-*"))
		return err == nil && len(remainingPaths) == 0 && !isListening()
	}, 30*time.Second, 50*time.Millisecond)
}

func TestErrorsNameMissingPrograms(t *testing.T) {
	tools := t.TempDir()
	for _, name := range []string{"sh", "rm"} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(tools, name)))
	}
	t.Setenv("FCC_DEV_CACHE", t.TempDir())
	t.Setenv("PATH", tools)
	t.Setenv("FCC_TEST_MYSQL", "8.4")

	_, err := servers.StartMySQL(t.Context(), servers.MySQLOptions{})
	require.ErrorContains(t, err, "put micromamba on PATH")
	_, err = servers.StartClickHouse(t.Context())
	require.ErrorContains(t, err, "put npm on PATH")
	_, err = servers.StartH2(t.Context())
	require.ErrorIs(t, err, servers.ErrNoJava)
	t.Setenv("FCC_TEST_MYSQL", "8.5")
	_, err = servers.StartMySQL(t.Context(), servers.MySQLOptions{})
	require.ErrorContains(t, err, `"8.5" is not one of`)
}
