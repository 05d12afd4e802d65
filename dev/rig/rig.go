// Package rig drives the real fccimport binary against real servers, as an operator would.
// The demo, the benchmark and the end-to-end tests share it.
package rig

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/dev/servers"
)

// Zone is the default value of FCC_SOURCE_TIMEZONE.
const Zone = "America/Chicago"

// Binary is the path of a built fccimport.
type Binary string

// Build compiles fccimport into directory. The working directory must be inside the module.
func Build(ctx context.Context, directory string) (Binary, error) {
	path := filepath.Join(directory, "fccimport")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/fccimport/fccimport/cmd/fccimport").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build fccimport: %w\n%s", err, output)
	}
	return Binary(path), nil
}

// Settings maps FCC_* environment variables to their values.
type Settings map[string]string

// Client runs Binary with Settings as its environment.
type Client struct {
	Binary   Binary
	Settings Settings
}

// With returns a copy of c with overrides applied to its settings.
func (c Client) With(overrides Settings) Client {
	settings := Settings{}
	maps.Copy(settings, c.Settings)
	maps.Copy(settings, overrides)
	return Client{c.Binary, settings}
}

// Command returns a command whose only FCC_* variables are c.Settings.
func (c Client) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, string(c.Binary), args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "FCC_") })
	for name, value := range c.Settings {
		command.Env = append(command.Env, name+"="+value)
	}
	setParentDeathSignal(command)
	return command
}

// Result is the output and exit status of a command. Code is -1 if it did not start or was killed.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.Code, r.Stdout, r.Stderr) }

// Run runs the binary with args and waits for it to exit.
func (c Client) Run(ctx context.Context, args ...string) Result {
	var stdout, stderr bytes.Buffer
	command := c.Command(ctx, args...)
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Run(); command.ProcessState == nil {
		return Result{Stderr: err.Error(), Code: -1}
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Rig is an empty control database and ClickHouse database, and a client whose accounts
// have the least privileges that an import needs.
type Rig struct {
	Client
	Control, Target                        *servers.Database
	SourceLogin, ControlLogin, TargetLogin servers.Login
	// Migrator has the administrator's accounts, for migrate and undo.
	Migrator Client
}

// NewRig creates the control and target databases without migrating them.
func (l *Lab) NewRig(ctx context.Context, source servers.Login) (*Rig, error) {
	r := &Rig{SourceLogin: source}
	var err error
	r.Control, err = l.MySQL.CreateDatabase(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("create control database: %w", err)
	}
	r.Target, err = l.ClickHouse.CreateDatabase(ctx)
	if err != nil {
		return nil, fmt.Errorf("create target database: %w", err)
	}
	var errs [4]error
	var controlMigrator, targetMigrator servers.Login
	r.ControlLogin, errs[0] = r.Control.CreateAccount(ctx, servers.MySQLWriter)
	r.TargetLogin, errs[1] = r.Target.CreateAccount(ctx, servers.ClickHouseImporter)
	controlMigrator, errs[2] = r.Control.CreateAccount(ctx, servers.MySQLMigrator)
	targetMigrator, errs[3] = r.Target.CreateAccount(ctx, servers.ClickHouseMigrator)
	r.Client = Client{l.Binary, Settings{
		"FCC_SOURCE_URL": source.URL(), "FCC_CONTROL_URL": r.ControlLogin.URL(), "FCC_CLICKHOUSE_URL": r.TargetLogin.URL(),
		"FCC_SOURCE_TIMEZONE": Zone, "FCC_ADMIN_TOKEN": strings.ToLower(rand.Text()),
	}}
	r.Migrator = Client{l.Binary, Settings{"FCC_CONTROL_URL": controlMigrator.URL(), "FCC_CLICKHOUSE_URL": targetMigrator.URL()}}
	return r, errors.Join(errs[:]...)
}

// NewMigratedRig calls NewRig and then Migrate.
func (l *Lab) NewMigratedRig(ctx context.Context, source servers.Login) (*Rig, error) {
	r, err := l.NewRig(ctx, source)
	if err != nil {
		return nil, err
	}
	return r, r.Migrate(ctx)
}

// Migrate runs `fccimport migrate`.
func (r *Rig) Migrate(ctx context.Context) error {
	if result := r.Migrator.Run(ctx, "migrate"); result.Code != 0 {
		return fmt.Errorf("fccimport migrate: %s", result)
	}
	return nil
}

// Drop drops the control and target databases.
func (r *Rig) Drop(ctx context.Context) error {
	return errors.Join(r.Control.Drop(ctx), r.Target.Drop(ctx))
}
