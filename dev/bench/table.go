package bench

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

const tableHeader = "\tSECONDS\tSPEED\tOF IMPORT\tCPU MYSQL\tOF BASELINE\tCLICKHOUSE\tFCCIMPORT\tPEAK MB\tMYSQL READS/ROW\tCLICKHOUSE READS/ROW\t"

// printTable prints each step's median round and its maximum peak memory.
func printTable(steps []step, results [][]result, rows int64) error {
	medians := map[string]result{}
	for i, rounds := range results {
		slices.SortFunc(rounds, func(a, b result) int { return cmp.Compare(a.seconds, b.seconds) })
		median := rounds[len(rounds)/2]
		median.peakBytes = slices.MaxFunc(rounds, func(a, b result) int { return cmp.Compare(a.peakBytes, b.peakBytes) }).peakBytes
		medians[steps[i].name] = median
	}
	lines := []string{tableHeader}
	importResult := medians[fullImportStep.name]
	for _, s := range steps {
		m := medians[s.name]
		baseline := selectBaseline(s, medians)
		speed := formatRatio("%.2fx", baseline.seconds, m.seconds)
		lines = append(lines, fmt.Sprintf("%s\t%.2f\t%s\t%s\t%.1f\t%s\t%.1f\t%.1f\t%d\t%.2f\t%.2f\t%s",
			s.name, m.seconds, speed, formatRatio("%.1f%%", 100*m.seconds, importResult.seconds), m.mysqlCPU, formatRatio("%.2fx", m.mysqlCPU, baseline.mysqlCPU),
			m.clickhouseCPU, m.processCPU, m.peakBytes>>20, m.mysqlReads/float64(rows), m.clickhouseReads/float64(rows), m.note))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintln(table, strings.Join(lines, "\n"))
	return errors.Join(err, table.Flush())
}

// selectBaseline returns the cost of what a user could run instead of s, or the zero result if there is nothing.
func selectBaseline(s step, medians map[string]result) result {
	statement := medians[insertSelectStep.name]
	checksum := medians[checksumStep.name]
	switch {
	case s.name == fullRunStep.name && statement.seconds*checksum.seconds > 0:
		return result{seconds: statement.seconds + checksum.seconds, mysqlCPU: statement.mysqlCPU + checksum.mysqlCPU}
	case s.name == verifyStep.name:
		return checksum
	case s.name == fullRunStep.name, s.afterImport:
		return result{}
	}
	return statement
}

// formatRatio formats a/b. It returns "" if either is 0, which means not measured.
func formatRatio(format string, a, b float64) string {
	if a == 0 || b == 0 {
		return ""
	}
	return fmt.Sprintf(format, a/b)
}
