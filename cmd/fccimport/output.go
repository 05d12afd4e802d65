package main

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin/safejson"
	"github.com/fccimport/fccimport/pipeline/model"
)

// textOutput buffers a command's human-readable output. Tabs separate table columns.
type textOutput struct{ text bytes.Buffer }

// printLinef appends a formatted line. It replaces control characters in string args, which may come from a database.
func (p *textOutput) printLinef(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = sanitizeText(text)
		}
	}
	fmt.Fprintf(&p.text, format+"\n", args...)
}

func sanitizeText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// printResult prints result as JSON if --json is set, and otherwise as the text that describe renders.
func printResult[T any](cmd *cli.Command, result T, render func(*textOutput, T)) error {
	out := cmd.Root().Writer
	if cmd.Bool("json") {
		return safejson.WriteIndented(out, result)
	}
	var p textOutput
	render(&p, result)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := p.text.WriteTo(table); err != nil {
		return fmt.Errorf("write output: %w", err)
	}
	return table.Flush()
}

func formatNullable[T any](value *T) string {
	if value == nil {
		return "null"
	}
	return fmt.Sprint(*value)
}

// formatSourceTime formats t in the source time zone, with the zone's abbreviation.
func formatSourceTime(t *time.Time, zone string) string {
	if t == nil {
		return "at an unknown time"
	}
	location, err := model.LoadZone(zone)
	if err != nil {
		location = time.UTC
	}
	return t.In(location).Format(time.DateTime + " MST")
}

func stringOrDefault(text *string, defaultValue string) string {
	if text == nil {
		return defaultValue
	}
	return *text
}
