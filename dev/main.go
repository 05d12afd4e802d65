// Command dev runs the demo and the benchmark on local database servers that it starts.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/dev/bench"
	"github.com/fccimport/fccimport/dev/demo"
)

func main() {
	log.SetFlags(0)
	if err := runCLI(); err != nil {
		log.Fatal("dev: ", err)
	}
}

func runCLI() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root := &cli.Command{
		Name:  "go run ./dev",
		Usage: "try fccimport on local servers, which are installed on first use",
		Commands: []*cli.Command{{
			Name:   "demo",
			Usage:  "import about a million generated rows, verify them and show a report",
			Flags:  []cli.Flag{&cli.BoolFlag{Name: "keep", Usage: "leave everything up until Ctrl-C, and print the URLs and the token"}},
			Action: func(ctx context.Context, cmd *cli.Command) error { return demo.Run(ctx, cmd.Bool("keep")) },
		}, {
			Name:        "bench",
			Usage:       "time fccimport against what a user could run instead (Linux only)",
			ArgsUsage:   "[CASE...]",
			Description: "Cases: " + strings.Join(bench.CaseNames(), ", ") + ".\nWithout any, those up to small run.",
			Flags: []cli.Flag{
				&cli.StringSliceFlag{Name: "steps", Usage: "time only these, of " + strings.Join(bench.StepNames(), ", ")},
				&cli.UintFlag{Name: "rounds", DefaultText: "3, or 1 for a slow case", Usage: "how often each step runs; the median counts"},
				&cli.UintFlag{Name: "percent", Value: 100, Usage: "load only this share of each case's days"},
				&cli.BoolFlag{Name: "keep", Usage: "keep each case loaded, and build and time it again for each line of input"},
			},
			Action: func(ctx context.Context, cmd *cli.Command) error {
				return bench.Run(ctx, bench.Options{
					Cases: cmd.Args().Slice(), Steps: cmd.StringSlice("steps"), Rounds: int(cmd.Uint("rounds")), Percent: int(cmd.Uint("percent")), Keep: cmd.Bool("keep"),
				})
			},
		}},
	}
	return root.Run(ctx, os.Args)
}
