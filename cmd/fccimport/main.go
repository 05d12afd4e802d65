// Command fccimport copies FCC test results from a legacy database into ClickHouse.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // Embeds the time zone database, which the host may lack.

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin/logging"
)

// version is set by a release build.
var version string

// The MySQL driver allocates for each row while the live heap is small, so the default GOGC would
// collect constantly. A higher value collects less often, and the limit bounds the heap with full batches.
const (
	gcPercent   = 400
	memoryLimit = 384 << 20
)

func main() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(gcPercent)
		debug.SetMemoryLimit(memoryLimit)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Restore default handling, so that a second signal terminates the process immediately.
	context.AfterFunc(ctx, stop)
	output := logging.NewOutput(os.Stderr)
	stopCapture, err := output.CaptureLibraryOutput()
	if err != nil {
		printFinalError(output, err, exitFailure)
		os.Exit(exitFailure)
	}
	exitCode := runCLI(ctx, os.Args, os.Stdout, output)
	stopCapture()
	output.Flush()
	os.Exit(exitCode)
}

// runCLI returns the exit code: 0 for success, 1 for a finding or failure, 2 for wrong usage.
func runCLI(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.Writer = stdout
	output := logging.NewOutput(stderr)
	root.ErrWriter = output
	root.Flags = []cli.Flag{newLogFormatFlag(output)}
	err := root.Run(ctx, args)
	output.Flush()
	if err == nil {
		return 0
	}
	exitCode := getExitCode(err)
	printFinalError(output, err, exitCode)
	return exitCode
}

func newRootCommand() *cli.Command {
	root := &cli.Command{
		Name:  "fccimport",
		Usage: "copy FCC speed and latency results from a legacy database into ClickHouse, exactly once",
		Description: "Each setting is a flag and an FCC_* variable. Exit codes: 0 success, 1 a finding or failure, 2 wrong usage.\n" +
			"A first import is: migrate, check, plan, run, verify.",
		Version:                         getToolVersion(),
		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: func(completion *cli.Command) { completion.Hidden = false },
		ExitErrHandler:                  func(context.Context, *cli.Command, error) {},
		Action: func(_ context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return usageErrorf("there is no command %.40q; %ssee `fccimport --help`", cmd.Args().First(), suggestCommand(cmd))
			}
			return errors.Join(cli.ShowRootCommandHelp(cmd), usageErrorf("missing command"))
		},
		Commands: append([]*cli.Command{
			newMigrateCommand(), newCheckCommand(), newViewsCommand(), newPlanCommand(), newRunCommand(), newVerifyCommand(), newArchiveCommand(),
			newServeCommand(), newStartCommand(), newBackfillCommand(), newStopCommand(), newThrottleCommand(), newStatusCommand(), newPassesCommand(),
		}, newRepairCommands()...),
	}
	installUsageChecks(root)
	return root
}

// installUsageChecks makes invalid flags and positional arguments a usageError in parent and all subcommands.
func installUsageChecks(parent *cli.Command) {
	parent.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
		return usageErrorf("%w; see `%s --help`", err, cmd.FullName())
	}
	for _, command := range parent.Commands {
		action := command.Action
		command.Action = func(ctx context.Context, cmd *cli.Command) error {
			if err := validateLogFormat(cmd); err != nil {
				return err
			}
			// The error omits the argument, which may be a URL with a password.
			switch {
			case !cmd.Args().Present():
				return action(ctx, cmd)
			case len(cmd.VisibleCommands()) > 0:
				return usageErrorf("`%s` has no such command; %ssee `%[1]s --help`", cmd.FullName(), suggestCommand(cmd))
			}
			return usageErrorf("`%s` takes only flags; see `%[1]s --help`", cmd.FullName())
		}
		installUsageChecks(command)
	}
}

// suggestCommand returns a question that names the subcommand most similar to the first argument, or "" if none is similar.
func suggestCommand(cmd *cli.Command) string {
	name := cli.SuggestCommand(cmd.VisibleCommands(), strings.ToLower(cmd.Args().First()))
	if name == "" {
		return ""
	}
	return fmt.Sprintf("did you mean `%s %s`? Otherwise ", cmd.FullName(), name)
}

// usageError reports an invalid flag or setting, and results in exit code 2.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func getToolVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, build.Main.Version)
	}
	return version
}
