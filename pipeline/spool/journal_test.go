package spool_test

import (
	"database/sql"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

func openSpool(t *testing.T, directory, identity string) *spool.Spool {
	t.Helper()
	s, err := spool.Open(spool.Options{Storage: spool.Directory(directory)}, "name", identity)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func getSpoolPath(directory string) string { return filepath.Join(directory, "fccimport-name.spool") }

// commitRandomRow commits a chunk whose only id is id.
func commitRandomRow(t *testing.T, s *spool.Spool, id int64) model.Row {
	row := newRandomRow(rand.New(rand.NewPCG(uint64(id), 0)))
	row.ID = id
	row.Start = model.UnixEpoch + model.LocalTime(id)*model.Second
	writer := s.NewWriter()
	writer.Add(&row)
	require.NoError(t, writer.Commit([]idrange.Range{{First: id, Last: id}}))
	return row
}

func TestDamagedFileResumesFromValidPrefix(t *testing.T) {
	directory := t.TempDir()
	s := openSpool(t, directory, "pass 1")
	rows := []model.Row{commitRandomRow(t, s, 1), commitRandomRow(t, s, 2), commitRandomRow(t, s, 3)}
	s.Close()
	content, err := os.ReadFile(getSpoolPath(directory))
	require.NoError(t, err)
	var resumedCounts []int64
	for offset := 0; offset < len(content); offset += 11 {
		damaged := slices.Clone(content)
		damaged[offset] ^= 0x10
		for _, data := range [][]byte{damaged, content[:offset]} {
			require.NoError(t, os.WriteFile(getSpoolPath(directory), data, 0o600))
			s = openSpool(t, directory, "pass 1")
			resumedCount := s.RowCount()
			resumedCounts = append(resumedCounts, resumedCount)
			require.InDelta(t, resumedCount, idrange.Width(s.ListResumedRanges()), 0)
			for id := resumedCount + 1; id <= 3; id++ {
				commitRandomRow(t, s, id)
			}
			s.Close()
			s = openSpool(t, directory, "pass 1")
			actual, err := readMergedRows(s)
			require.NoError(t, err)
			require.Equal(t, rows, actual, "offset %d", offset)
			s.Close()
		}
	}
	assert.Equal(t, []int64{0, 1, 2}, slices.Compact(resumedCounts))
	assert.Zero(t, openSpool(t, directory, "pass 2").RowCount())
}

func TestSecondWriterGetsItsOwnFile(t *testing.T) {
	directory := t.TempDir()
	first := openSpool(t, directory, "pass 1")
	commitRandomRow(t, first, 1)
	second := openSpool(t, directory, "pass 1")
	commitRandomRow(t, second, 2)
	commitRandomRow(t, first, 3)
	first.Remove()
	second.Close()
	assert.Equal(t, []idrange.Range{{First: 2, Last: 2}}, openSpool(t, directory, "pass 1").ListResumedRanges())
}

func TestOnlyPrivateFilesAreOpened(t *testing.T) {
	for name, createEntry := range map[string]func(otherPath, path string) error{
		"symbolic link": os.Symlink,
		"hard link":     os.Link,
		"writable by all": func(_, path string) error {
			return errors.Join(os.WriteFile(path, nil, 0o600), os.Chmod(path, 0o666))
		},
	} {
		directory := t.TempDir()
		otherPath := filepath.Join(directory, "other")
		require.NoError(t, os.WriteFile(otherPath, []byte("text"), 0o600))
		require.NoError(t, createEntry(otherPath, getSpoolPath(directory)))
		_, err := spool.Directory(directory).OpenNamedFile("name")
		require.Error(t, err, name)
		content, err := os.ReadFile(otherPath)
		require.NoError(t, err)
		assert.Equal(t, "text", string(content), name)
	}
}

func TestGroupAccessIsRevoked(t *testing.T) {
	directory := t.TempDir()
	s := openSpool(t, directory, "pass 1")
	commitRandomRow(t, s, 1)
	s.Close()
	require.NoError(t, os.Chmod(getSpoolPath(directory), 0o660))
	assert.EqualValues(t, 1, openSpool(t, directory, "pass 1").RowCount())
	info, err := os.Stat(getSpoolPath(directory))
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())
}

func TestExpiredSpoolsAreRemoved(t *testing.T) {
	directory := t.TempDir()
	for name, age := range map[string]time.Duration{"fccimport-old.spool": 15 * 24, "fccimport-new.spool": 13 * 24, "notes.spool": 15 * 24} {
		path := filepath.Join(directory, name)
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age*time.Hour)))
	}
	openSpool(t, directory, "pass 1").Remove()
	paths, err := filepath.Glob(filepath.Join(directory, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(directory, "fccimport-new.spool"), filepath.Join(directory, "notes.spool")}, paths)
}

func TestWriterBuffersFewLongValues(t *testing.T) {
	const rowCount, valueBytes = 5000, 6000
	s := openSpool(t, t.TempDir(), "pass 1")
	writer := s.NewWriter()
	row := model.Row{Start: model.UnixEpoch, Serial: "a", Target: sql.NullString{String: strings.Repeat("t", valueBytes), Valid: true}}
	addRows := func() {
		for row.ID = 0; row.ID < rowCount; row.ID++ {
			writer.Add(&row)
		}
	}
	addRows()
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	assert.Less(t, memory.HeapAlloc, uint64(rowCount*valueBytes/2))
	writer.Discard()
	addRows()
	require.NoError(t, writer.Commit(nil))
	rows, err := readMergedRows(s)
	require.NoError(t, err)
	require.Len(t, rows, rowCount)
	assert.Equal(t, row.Target, rows[rowCount-1].Target)
}
