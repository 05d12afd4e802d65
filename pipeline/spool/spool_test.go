package spool_test

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

func pickRandom[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newRandomRow(random *rand.Rand) model.Row {
	randomNumber := func() sql.NullInt64 {
		return pickRandom(random, sql.NullInt64{}, model.NewNullInt64(0), model.NewNullInt64(math.MinInt64), model.NewNullInt64(math.MaxInt64), model.NewNullInt64(random.Int64N(999)))
	}
	randomText := func() sql.NullString {
		return pickRandom(random, sql.NullString{}, sql.NullString{Valid: true}, sql.NullString{Valid: true, String: "\xff\x00é"},
			sql.NullString{Valid: true, String: fmt.Sprint(random.Int())}, sql.NullString{Valid: true, String: strings.Repeat("long", random.IntN(100))})
	}
	start := pickRandom(random, model.MinLocalTime, model.UnixEpoch, model.MaxLocalTime-model.Day) + model.LocalTime(random.IntN(20_000))
	return model.Row{
		ID: int64(random.Uint64()), Campaign: model.NewNullInt64(randomNumber().Int64), Serial: pickRandom(random, "a", "A", "a "), Start: start, End: pickRandom(random, 0, start, model.MaxLocalTime, 1),
		Target: randomText(), StatusText: randomText(), SpeedTier: randomText(), Fraction: pickRandom(random, "", "-0.25"), Direction: model.Direction(random.IntN(3)),
		Status: randomNumber(), SpeedKbps: randomNumber(), Bytes: randomNumber(), LatencyMs: randomNumber(), PacketsSent: randomNumber(), PacketsReceived: randomNumber(), LatencyTier: randomNumber(),
		StartRepeated: pickRandom(random, false, true), EndRepeated: pickRandom(random, false, true),
	}
}

func compareByCursor(a, b model.Row) int {
	return cmp.Or(cmp.Compare(a.Start/1000, b.Start/1000), cmp.Compare(a.ID, b.ID))
}

func readMergedRows(s *spool.Spool) (rows []model.Row, err error) {
	var record spool.Record
	for merge := s.Merge(model.Cursor{}); ; rows = append(rows, record.Row) {
		if more, err := merge.Next(&record); !more {
			return rows, err
		}
	}
}

func TestMergeReturnsCommittedRowsInOrder(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := spool.New(spool.Options{MaxMemoryBytes: 100_000 * int64(seed), Storage: spool.Directory(t.TempDir())})
		writers := []*spool.Writer{s.NewWriter(), s.NewWriter()}
		var expected []model.Row
		for range 30 {
			rows := make([]model.Row, pickRandom(random, 0, 1, 50, 4000))
			for i := range rows {
				rows[i] = newRandomRow(random)
			}
			// The sort order restarts once, as it does for instants that cross a UTC offset transition.
			splitIndex := random.IntN(len(rows) + 1)
			slices.SortFunc(rows[:splitIndex], compareByCursor)
			slices.SortFunc(rows[splitIndex:], compareByCursor)
			writer := pickRandom(random, writers...)
			for i := range rows {
				writer.Add(&rows[i])
			}
			if random.IntN(5) == 0 {
				writer.Discard()
				continue
			}
			require.NoError(t, writer.Commit(nil))
			expected = append(expected, rows...)
		}
		slices.SortFunc(expected, compareByCursor)
		actual, err := readMergedRows(s)
		require.NoError(t, err)
		require.True(t, slices.Equal(expected, actual), "seed %d", seed)
		s.Close()
	}
}

type singleFileStorage struct {
	spool.Storage
	file spool.File
}

func (s singleFileStorage) CreateTempFile() (spool.File, error) { return s.file, nil }

func TestCorruptByteReturnsFileError(t *testing.T) {
	file, err := spool.CreateTempFile(t.TempDir())
	require.NoError(t, err)
	s := spool.New(spool.Options{Storage: singleFileStorage{file: file}})
	defer s.Close()
	writer := s.NewWriter()
	writer.Add(&model.Row{ID: 1, Start: model.UnixEpoch, Serial: "a", LatencyMs: model.NewNullInt64(20)})
	require.NoError(t, writer.Commit(nil))
	original := make([]byte, 1)
	for offset := int64(0); ; offset++ {
		if _, err := file.ReadAt(original, offset); err != nil {
			require.Greater(t, offset, int64(10))
			return
		}
		for _, value := range []byte{original[0] ^ 2, original[0]} {
			_, err = file.WriteAt([]byte{value}, offset)
			require.NoError(t, err)
			_, err = readMergedRows(s)
			assert.Equal(t, value != original[0], errors.As(err, new(*spool.FileError)), "byte %d", offset)
		}
	}
}

// recordingFile records the total bytes written and the size of the largest read.
type recordingFile struct {
	spool.File
	bytesWritten, maxReadSize int
}

func (f *recordingFile) WriteAt(data []byte, offset int64) (int, error) {
	f.bytesWritten += len(data)
	return f.File.WriteAt(data, offset)
}

func (f *recordingFile) ReadAt(buffer []byte, offset int64) (int, error) {
	f.maxReadSize = max(f.maxReadSize, len(buffer))
	return f.File.ReadAt(buffer, offset)
}

func TestMergeReadsShortRunInSmallBlocks(t *testing.T) {
	file, err := spool.CreateTempFile(t.TempDir())
	require.NoError(t, err)
	recorder := &recordingFile{File: file}
	s := spool.New(spool.Options{Storage: singleFileStorage{file: recorder}})
	defer s.Close()
	writer := s.NewWriter()
	for id := range int64(1000) {
		writer.Add(&model.Row{ID: id, Start: model.UnixEpoch + model.LocalTime(id)*model.Hour, Serial: "a"})
	}
	require.NoError(t, writer.Commit(nil))
	rows, err := readMergedRows(s)
	require.NoError(t, err)
	require.Len(t, rows, 1000)
	assert.Less(t, recorder.maxReadSize, recorder.bytesWritten/10)
}
