//go:build !linux

package servers

import "syscall"

// serverAttributes isolates a server from the terminal's SIGINT. This platform has no
// parent-death signal, so the workspace's cleanup process kills an orphaned server.
func serverAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}
