package servers

import "syscall"

// newSysProcAttr isolates a server from the terminal's SIGINT, and kills it when its parent exits.
func newSysProcAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
