package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin/advice"
	"github.com/fccimport/fccimport/admin/logging"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

var logFormat = setting{name: "log-format", defaultValue: "text", usage: "text, or json to make every line on standard error a JSON object"}

// newLogFormatFlag returns the flag that every command inherits. The variable is its initial value
// too, so that it also applies to errors in parsing the flags.
func newLogFormatFlag(output *logging.Output) cli.Flag {
	return &cli.StringFlag{
		Name: logFormat.name, Usage: logFormat.usage, DefaultText: logFormat.defaultValue, Sources: cli.EnvVars(logFormat.envName()),
		Value: os.Getenv(logFormat.envName()), Destination: &output.Format,
	}
}

func validateLogFormat(cmd *cli.Command) error {
	if format := logFormat.getOptional(cmd); !slices.Contains([]string{"text", "json"}, strings.ToLower(format)) {
		return logFormat.errorf("%.40q is neither text nor json", format)
	}
	return nil
}

// newLogger returns the logger for standard error.
func newLogger(cmd *cli.Command) *slog.Logger {
	return logging.NewOutput(cmd.Root().ErrWriter).NewLogger(slog.LevelInfo)
}

// errorCause is one coded error in the final log record.
type errorCause struct {
	Code errcode.Code `json:"code"`
	Fix  string       `json:"fix,omitempty"`
	errcode.Values
}

// printFinalError reports the error that ends the process.
func printFinalError(output *logging.Output, err error, exitCode int) {
	if !output.IsJSON() {
		_, _ = fmt.Fprintln(output, "fccimport:", advice.FormatError(err)) // A failed write to stderr cannot be reported.
		return
	}
	var causes []errorCause
	for _, coded := range errcode.FindAll(err) {
		causes = append(causes, errorCause{coded.Code, advice.FormatFix(coded.Code, coded.Values), coded.Values})
	}
	if len(causes) == 0 && exitCode == exitUsage {
		causes = []errorCause{{Code: errcode.InvalidUsage, Fix: "correct the command or setting that the message names"}}
	}
	logger := output.NewLogger(slog.LevelError).With("exitCode", exitCode)
	if len(causes) > 0 {
		logger = logger.With("code", string(causes[0].Code), "fix", causes[0].Fix, "causes", causes)
	}
	logger.Error(err.Error())
}

// Exit codes other than 0.
const (
	exitFailure = 1
	exitUsage   = 2
)

func getExitCode(err error) int {
	// The cli package returns an ExitCoder only for unknown commands.
	if _, isUnknownCommand := errors.AsType[cli.ExitCoder](err); isUnknownCommand || errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitFailure
}
