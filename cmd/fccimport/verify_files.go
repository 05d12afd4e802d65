package main

import (
	"os"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/pipeline/command/verify"
)

// loadBaseline reads the baseline report named by --against. It returns nil if the flag is not set.
func loadBaseline(cmd *cli.Command) (*verify.Baseline, error) {
	if !cmd.IsSet("against") {
		return nil, nil
	}
	file, err := os.Open(cmd.String("against"))
	if err != nil {
		return nil, usageErrorf("--against: %w", err)
	}
	defer closeAll(file)
	baseline, err := verify.ReadBaseline(file)
	if err != nil {
		return nil, usageErrorf("--against %s: %w", file.Name(), err)
	}
	return baseline, nil
}
