package memstore

import (
	"context"
	"fmt"
	"sync"

	"github.com/fccimport/fccimport/pipeline/store"
)

// server is embedded in each store. It makes each call atomic, and fails it if its context is done.
type server struct {
	mutex   sync.Mutex
	failure error
}

// SetFailure makes every statement fail with err and have no effect, until it is called with nil.
func (s *server) SetFailure(err error) { s.withLock(func() { s.failure = err }) }

// CheckReady returns an error only if ctx is done.
func (*server) CheckReady(ctx context.Context) error { return ctx.Err() }

func runQuery[T any](ctx context.Context, s *server, compute func() T) (result T, err error) {
	err = s.executeStatement(ctx, func() { result = compute() })
	return result, err
}

func (s *server) executeStatement(ctx context.Context, statement func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failure == nil {
		statement()
	}
	return s.failure
}

func (s *server) withLock(statement func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	statement()
}

// checkLength enforces store.MaxRecords, which otherwise only a real database would.
func checkLength(length int) error {
	if length > store.MaxRecords {
		return fmt.Errorf("list has %d records, more than MaxRecords=%d", length, store.MaxRecords)
	}
	return nil
}

func filterItems[T any](items []T, matches func(T) bool) (matchedItems []T) {
	for _, item := range items {
		if matches(item) {
			matchedItems = append(matchedItems, item)
		}
	}
	return matchedItems
}

func applyPage[T any](items []T, page store.Page) []T {
	items = items[min(page.Offset, int64(len(items))):]
	return items[:min(page.Limit, int64(len(items)))]
}
