package main

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// newRepairCommands returns the exception and undo commands.
func newRepairCommands() []*cli.Command {
	return []*cli.Command{newExceptionCommand(), newUndoCommand()}
}

// newRepairFlags returns the flags of commands that modify import state and record audit information.
func newRepairFlags(commandFlags ...cli.Flag) []cli.Flag {
	commandFlags = append(commandFlags,
		&cli.StringFlag{Name: "reason", Usage: "why, for the record"},
		&cli.StringFlag{Name: "by", Usage: "who decides, for the record", DefaultText: "your login and this machine's name"},
		newJSONFlag())
	return append(commandFlags, newSettingFlags(slices.Concat(databaseSettings, readSettings, []setting{staleAfter})...)...)
}

func newRepairDependencies(cmd *cli.Command, requiresSource bool) (*dependencies, error) {
	w, dependenciesErr := openDependencies(cmd, requiresSource)
	var err error
	w.config.StaleAfter, err = staleAfter.parseDuration(cmd, pipeline.MinStaleAfter)
	return w, errors.Join(dependenciesErr, err)
}

func parseAuditFlags(cmd *cli.Command) (model.AuditInfo, error) {
	author := cmd.String("by")
	if !cmd.IsSet("by") {
		author = getLoginName()
	}
	auditInfo, err := model.NewAuditInfo(author, cmd.String("reason"))
	if err != nil {
		return auditInfo, usageErrorf("--%w", err) // The message begins with the parameter's name.
	}
	return auditInfo, nil
}

// getLoginName returns user@host for the audit record, preferring SUDO_USER to the current user.
func getLoginName() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	host, _ := os.Hostname() // On error, the user name alone is sufficient.
	return strings.TrimSuffix(cmp.Or(os.Getenv("SUDO_USER"), name)+"@"+host, "@")
}

func newSingleKindFlag() cli.Flag { return &cli.StringFlag{Name: "kind", Usage: "SPEED or LATENCY"} }

func parseSingleKindFlag(cmd *cli.Command) (model.Kind, error) {
	kinds, err := parseKindsFlag(cmd)
	if err != nil {
		return "", err
	}
	if len(kinds) != 1 {
		return "", usageErrorf("--kind must be SPEED or LATENCY")
	}
	return kinds[0], nil
}
