package servers_test

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
)

// Regression test: progress output filled the terminal buffer within minutes, and the next Restart hung.
func TestClickHouseTerminalIsDrained(t *testing.T) {
	terminal, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/0", servers.SharedClickHouse(t).PID()), os.O_WRONLY|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	defer func() { require.NoError(t, terminal.Close()) }()
	_ = terminal.SetWriteDeadline(time.Now().Add(time.Minute)) // A server from PATH has /dev/null as stdin, which does not support deadlines.
	_, err = terminal.Write(make([]byte, 1<<20))
	require.NoError(t, err)
}
