package logging

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// Of the warnings with one message, the first maxWarningsPerWindow in each summaryWindow are logged, and the rest are counted.
const (
	maxWarningsPerWindow = 5
	summaryWindow        = time.Minute
)

type summarizingHandler struct {
	slog.Handler
	// root has no attributes, since a summary covers the warnings of all derived loggers.
	root    slog.Handler
	counter *warningCounter
}

func (h summarizingHandler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level == slog.LevelWarn && h.counter.addWarning(record.Message, h.root) > maxWarningsPerWindow {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h summarizingHandler) WithAttrs(attributes []slog.Attr) slog.Handler {
	h.Handler = h.Handler.WithAttrs(attributes)
	return h
}

func (h summarizingHandler) WithGroup(name string) slog.Handler {
	h.Handler = h.Handler.WithGroup(name)
	return h
}

// warningCounter counts warnings by message. An entry is deleted when its window ends.
type warningCounter struct {
	mutex            sync.Mutex
	windowsByMessage map[string]*warningWindow
}

type warningWindow struct {
	count   int
	handler slog.Handler
	timer   *time.Timer
}

// addWarning returns the count of message in its current window, including this occurrence.
func (c *warningCounter) addWarning(message string, handler slog.Handler) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.windowsByMessage == nil {
		c.windowsByMessage = map[string]*warningWindow{}
	}
	if c.windowsByMessage[message] == nil {
		timer := time.AfterFunc(summaryWindow, func() {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.closeWindow(message)
		})
		c.windowsByMessage[message] = &warningWindow{handler: handler, timer: timer}
	}
	c.windowsByMessage[message].count++
	return c.windowsByMessage[message].count
}

func (c *warningCounter) flushAll() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, message := range slices.Sorted(maps.Keys(c.windowsByMessage)) {
		c.closeWindow(message)
	}
}

// closeWindow logs the summary of message. The caller must hold the mutex.
func (c *warningCounter) closeWindow(message string) {
	window := c.windowsByMessage[message]
	if window == nil {
		return
	}
	window.timer.Stop()
	delete(c.windowsByMessage, message)
	if window.count > maxWarningsPerWindow {
		slog.New(window.handler).Warn("repeated warnings were omitted", "warning", message,
			"omitted", window.count-maxWarningsPerWindow, "total", window.count)
	}
}
