package servers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// The cleanup process reads EOF on stdin when its parent exits for any reason.
const cleanupScript = `
pid=0
while read -r line; do pid=$line; done
if [ "$pid" != 0 ]; then kill -9 "$pid"; sleep 1; fi
rm -rf "$1"`

// workspace is a server's temporary directory, with a cleanup process that
// removes it even after a panic, a test timeout or a SIGKILL.
type workspace struct {
	dir          string
	cleanupStdin io.Writer
	remove       func() error
}

func newWorkspace(name string) (*workspace, error) {
	dir, err := os.MkdirTemp("", "fcc-"+name+"-")
	if err != nil {
		return nil, err
	}
	cleanupCmd := exec.CommandContext(context.Background(), "sh", "-c", cleanupScript, "cleanup", dir)
	cleanupCmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cleanupCmd.StdinPipe()
	if err == nil {
		err = cleanupCmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	remove := sync.OnceValue(func() error { return errors.Join(input.Close(), cleanupCmd.Wait()) })
	return &workspace{dir: dir, cleanupStdin: input, remove: remove}, nil
}

// registerPID sends the cleanup process the pid to kill; 0 means none.
func (w *workspace) registerPID(pid int) {
	_, _ = fmt.Fprintln(w.cleanupStdin, pid) // remove reports a failed cleanup process
}

func (w *workspace) joinPath(name string) string {
	return filepath.Join(w.dir, name)
}

func (w *workspace) writeFile(name, content string) error {
	return os.WriteFile(w.joinPath(name), []byte(content), 0o600)
}

func (w *workspace) openLog() (*os.File, error) {
	return os.OpenFile(w.joinPath("server.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

func (w *workspace) readLogTail() string {
	log, err := os.ReadFile(w.joinPath("server.log"))
	if err != nil {
		return err.Error()
	}
	return truncateToTail(log)
}

func truncateToTail(output []byte) string {
	return string(output[max(0, len(output)-3000):])
}
