package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	startTimeout  = 2 * time.Minute
	probeTimeout  = 5 * time.Second
	probeInterval = 20 * time.Millisecond
)

// process is a server program that can be run repeatedly on the same data.
type process struct {
	name      string
	workspace *workspace
	command   func() *exec.Cmd
	probe     func(context.Context) error

	osProcess *os.Process
	exited    chan struct{}
}

// PID is the server's process id, or 0 after Kill.
func (p *process) PID() int {
	if p.osProcess == nil {
		return 0
	}
	return p.osProcess.Pid
}

// Kill sends SIGKILL to the server and waits for it to exit. Its data is preserved.
func (p *process) Kill() error {
	if p.osProcess == nil {
		return nil
	}
	if err := p.osProcess.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("kill %s: %w", p.name, err)
	}
	<-p.exited
	p.osProcess = nil
	return nil
}

// Restart kills the server if it runs, starts it on the same ports and data,
// and waits until the readiness probe succeeds.
func (p *process) Restart(ctx context.Context) error {
	if err := p.Kill(); err != nil {
		return err
	}
	if err := p.startProcess(); err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	if err := p.waitUntilReady(ctx); err != nil {
		return errors.Join(fmt.Errorf("start %s: %w\n%s", p.name, err, p.workspace.readLogTail()), p.Kill())
	}
	return nil
}

func (p *process) stop() error {
	if p == nil { // Startup failed before the process was created.
		return nil
	}
	return errors.Join(p.Kill(), p.workspace.remove())
}

func (p *process) startProcess() error {
	log, err := p.workspace.openLog()
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // The server has its own file descriptor.

	cmd := p.command()
	cmd.Dir = p.workspace.dir
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = newSysProcAttr()
	started := make(chan error)
	exited := make(chan struct{})
	go func() {
		// The parent-death signal fires when the starting thread exits, so lock that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		p.workspace.registerPID(cmd.Process.Pid)
		started <- nil
		_ = cmd.Wait() // a server exits only by failing or being killed
		p.workspace.registerPID(0)
	}()
	if err := <-started; err != nil {
		return err
	}
	p.osProcess = cmd.Process
	p.exited = exited
	return nil
}

func (p *process) waitUntilReady(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		select {
		case <-p.exited:
			return struct{}{}, backoff.Permanent(errors.New("process exited during startup"))
		default:
		}
		probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		return struct{}{}, p.probe(probeCtx)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(probeInterval)), backoff.WithMaxElapsedTime(startTimeout))
	return err
}
