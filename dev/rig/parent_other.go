//go:build !linux

package rig

import "os/exec"

// dieWithParent is a no-op: only Linux supports Pdeathsig.
func dieWithParent(*exec.Cmd) {}
