package rig

import (
	"os/exec"
	"syscall"
)

// setParentDeathSignal makes the kernel kill command when its parent exits, so a killed test leaves no orphan process.
func setParentDeathSignal(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
