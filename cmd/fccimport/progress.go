package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/fccimport/fccimport/admin/logging"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

// progressLineInterval is the minimum interval between progress lines while the phase is unchanged.
const progressLineInterval = 5 * time.Second

// progressDisplay displays the status of running imports. Its methods return no errors, because a
// rendering failure must not abort the command.
type progressDisplay interface {
	updateStatus(imports []pipeline.Status)
	printMessage(text string)
	newLogger(level slog.Leveler) *slog.Logger
	close()
}

func newProgressDisplay(out io.Writer) progressDisplay {
	output := logging.NewOutput(out)
	terminal, isFile := output.Destination().(*os.File)
	if output.IsJSON() || !isFile || !term.IsTerminal(int(terminal.Fd())) {
		return &lineDisplay{output: output, lastByKind: map[model.Kind]printedLine{}}
	}
	container := mpb.New(mpb.WithOutput(terminal))
	output.SetDestination(container) // Log lines would otherwise corrupt the bars.
	return &barDisplay{output: output, terminal: terminal, container: container, barsByKind: map[model.Kind]*kindBar{}}
}

// barDisplay renders one progress bar per kind, and removes them before the final status is printed.
type barDisplay struct {
	output     *logging.Output
	terminal   io.Writer
	container  *mpb.Progress
	barsByKind map[model.Kind]*kindBar
}

type kindBar struct {
	*mpb.Bar
	status atomic.Pointer[pipeline.Status]
}

func (b *barDisplay) updateStatus(imports []pipeline.Status) {
	for _, status := range imports {
		if b.barsByKind[status.Kind] == nil {
			b.barsByKind[status.Kind] = b.addBar(&status)
		}
		b.barsByKind[status.Kind].status.Store(&status)
		b.barsByKind[status.Kind].SetCurrent(computePercentDone(&status))
	}
}

func (b *barDisplay) addBar(initialStatus *pipeline.Status) *kindBar {
	bar := &kindBar{}
	bar.status.Store(initialStatus)
	newColumn := func(text func(*pipeline.Status) string, layout decor.WC) decor.Decorator {
		return decor.Any(func(decor.Statistics) string { return text(bar.status.Load()) }, layout)
	}
	// Setting the total after creation keeps the bar from completing at 100% while the pass is finalized.
	bar.Bar = b.container.New(0, mpb.BarStyle().Lbound("").Filler("█").Tip("█").Padding("░").Rbound(""), mpb.BarWidth(40),
		mpb.PrependDecorators(decor.Name(sanitizeText(string(initialStatus.Kind)), decor.WCSyncSpaceR), newColumn(formatActivity, decor.WCSyncSpaceR)),
		mpb.AppendDecorators(newColumn(formatProgress, decor.WCSyncWidthR)))
	bar.SetTotal(100, false)
	return bar
}

func (b *barDisplay) printMessage(text string) { _, _ = fmt.Fprintln(b.container, text) }

func (b *barDisplay) newLogger(level slog.Leveler) *slog.Logger { return b.output.NewLogger(level) }

func (b *barDisplay) close() {
	// The echoed ^C has moved the cursor, and the bars are erased relative to its position.
	_, _ = fmt.Fprint(b.terminal, "\r")
	for _, bar := range b.barsByKind {
		bar.Abort(true)
	}
	b.output.SetDestination(b.terminal)
	b.container.Wait()
}

// lineDisplay writes plain lines or JSON records, for a log or a pipe.
type lineDisplay struct {
	output     *logging.Output
	lastByKind map[model.Kind]printedLine
}

type printedLine struct {
	activity, line string
	printedAt      time.Time
}

func (l *lineDisplay) updateStatus(imports []pipeline.Status) {
	for _, status := range imports {
		last := l.lastByKind[status.Kind]
		next := printedLine{formatActivity(&status), formatProgressLine(&status), time.Now()}
		if next.activity != last.activity || next.line != last.line && next.printedAt.Sub(last.printedAt) >= progressLineInterval {
			l.lastByKind[status.Kind] = next
			l.printProgress(&status, next)
		}
	}
}

func (l *lineDisplay) printProgress(status *pipeline.Status, progress printedLine) {
	if !l.output.IsJSON() {
		l.printMessage(progress.line)
		return
	}
	doneRows, totalRows := getPhaseRowCounts(status)
	l.newLogger(slog.LevelInfo).Info("progress", "kind", status.Kind, "passId", status.PassID, "state", status.State,
		"displayState", status.DisplayState, "phase", status.Phase,
		"rows", doneRows, "totalRows", totalRows, "rowsPerSecond", status.RowsPerSecond, "etaSeconds", status.ETASeconds, "text", progress.line)
}

func (l *lineDisplay) printMessage(text string) { _, _ = fmt.Fprintln(l.output, text) }

func (l *lineDisplay) newLogger(level slog.Leveler) *slog.Logger { return l.output.NewLogger(level) }

func (*lineDisplay) close() {}

func formatProgressLine(status *pipeline.Status) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", sanitizeText(string(status.Kind)), formatActivity(status), formatProgress(status)), ": ")
}

// displayStateLabels holds the labels that differ from a display state's name in lower case.
var displayStateLabels = map[state.DisplayState]string{
	state.NotStarted: "never started", state.Queued: "waiting", state.UndoUnfinished: "undo unfinished",
	state.NotExact: "completed, NOT EXACT", state.ArchiveFailed: "completed, archive update failed",
	state.HasBacklog: "completed", state.Unverified: "completed",
}

var phaseLabels = map[model.Phase]string{
	model.Settling: "recovering", model.Surveying: "scanning", model.Copying: "copying", model.Finalizing: "finalizing",
}

func formatDisplayState(displayState state.DisplayState) string {
	return cmp.Or(displayStateLabels[displayState], sanitizeText(strings.ToLower(string(displayState))))
}

func formatActivity(status *pipeline.Status) string {
	if status.DisplayState == state.Running && status.Phase != nil {
		return cmp.Or(phaseLabels[*status.Phase], formatDisplayState(state.Running))
	}
	return formatDisplayState(status.DisplayState)
}

// formatProgress formats the progress of the current phase, or the reason why it is blocked.
func formatProgress(status *pipeline.Status) string {
	switch displayState := status.DisplayState; {
	case displayState == state.Stale:
		return "no heartbeat since " + formatSourceTime(status.HeartbeatAt, status.Zone)
	case displayState == state.Unresponsive:
		return fmt.Sprintf("no heartbeat since %s; its claim expires at %s",
			formatSourceTime(status.UnresponsiveSince, status.Zone), formatSourceTime(status.ClaimExpiresAt, status.Zone))
	case displayState == state.UndoUnfinished:
		return ""
	case status.WaitingFor != nil:
		return sanitizeText(*status.WaitingFor)
	case displayState == state.Undoing:
		return ""
	case displayState.IsCompleted():
		return formatRowCount(status.Rows()) + " added"
	}
	_, total := getPhaseRowCounts(status)
	if total == nil || *total == 0 {
		return ""
	}
	text := fmt.Sprintf("%d%% of %s rows", computePercentDone(status), humanize.Comma(*total))
	if status.RowsPerSecond != nil && status.ETASeconds != nil && *status.ETASeconds > 0 {
		text += fmt.Sprintf(", %s/s, %s left", humanize.Comma(*status.RowsPerSecond), time.Duration(*status.ETASeconds)*time.Second)
	}
	return text
}

// getPhaseRowCounts returns the row counts of the current phase if it reports any, and otherwise those of the pass.
func getPhaseRowCounts(status *pipeline.Status) (done int64, total *int64) {
	if status.PhaseRows != nil && status.PhaseRowsTotal != nil {
		return *status.PhaseRows, status.PhaseRowsTotal
	}
	return status.Rows(), status.TotalRowEstimate
}

func computePercentDone(status *pipeline.Status) int64 {
	switch done, total := getPhaseRowCounts(status); {
	case total == nil:
		return 0
	case status.DisplayState.IsCompleted() || done >= *total:
		return 100
	default:
		return int64(100 * float64(done) / float64(*total))
	}
}
