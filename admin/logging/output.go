// Package logging owns standard error: it formats every line as text or JSON, and summarizes repeated warnings.
package logging

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/fccimport/fccimport/admin/safejson"
)

// Output is a process's standard error. Its loggers share one warning summary.
type Output struct {
	// Format is "json", in any case, or else means text. It must not change once a logger is in use.
	Format string

	destination lockedWriter
	warnings    warningCounter
}

// NewOutput returns an Output that writes to out, or out itself if it is one.
func NewOutput(out io.Writer) *Output {
	if output, ok := out.(*Output); ok {
		return output
	}
	return &Output{destination: lockedWriter{out: out}}
}

// IsJSON reports whether every line is a JSON object.
func (o *Output) IsJSON() bool { return strings.EqualFold(strings.TrimSpace(o.Format), "json") }

// NewLogger returns a logger for records at or above level.
func (o *Output) NewLogger(level slog.Leveler) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	var handler slog.Handler = slog.NewTextHandler(&o.destination, options)
	if o.IsJSON() {
		handler = slog.NewJSONHandler(safejson.NewWriter(&o.destination), options)
	}
	return slog.New(summarizingHandler{Handler: handler, root: handler, counter: &o.warnings})
}

// Write writes plain text. In JSON format each line becomes the message of a record.
func (o *Output) Write(text []byte) (int, error) {
	if !o.IsJSON() {
		return o.destination.Write(text)
	}
	logger := o.NewLogger(slog.LevelInfo)
	for line := range strings.Lines(string(text)) {
		if message := strings.TrimSpace(line); message != "" {
			logger.Info(message)
		}
	}
	return len(text), nil
}

// Destination returns the underlying writer.
func (o *Output) Destination() io.Writer {
	o.destination.mutex.Lock()
	defer o.destination.mutex.Unlock()
	return o.destination.out
}

// SetDestination replaces the underlying writer, such as while progress bars occupy the terminal.
func (o *Output) SetDestination(out io.Writer) {
	o.destination.mutex.Lock()
	defer o.destination.mutex.Unlock()
	o.destination.out = out
}

// Flush logs the summaries that are pending. Call it before the process exits.
func (o *Output) Flush() { o.warnings.flushAll() }

// CaptureLibraryOutput logs as warnings what libraries write to os.Stderr, as the Oracle driver does, or to the
// default logger, as goose and net/http do. stop waits until all of it is logged.
func (o *Output) CaptureLibraryOutput() (stop func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("create pipe for standard error: %w", err)
	}
	original := os.Stderr
	os.Stderr = writer
	log.SetFlags(0)
	log.SetOutput(writer)
	var group sync.WaitGroup
	group.Go(func() { o.logLines(reader) })
	return func() {
		os.Stderr = original
		log.SetOutput(original)
		_ = writer.Close() // Closing a pipe loses no data.
		group.Wait()
		_ = reader.Close()
	}, nil
}

func (o *Output) logLines(input io.Reader) {
	reader := bufio.NewReader(input)
	for {
		line, err := reader.ReadString('\n')
		if text := strings.TrimSpace(line); text != "" {
			o.NewLogger(slog.LevelWarn).Warn("message from a library", "text", text)
		}
		if err != nil {
			return
		}
	}
}

type lockedWriter struct {
	mutex sync.Mutex
	out   io.Writer
}

func (w *lockedWriter) Write(text []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.out.Write(text)
}
