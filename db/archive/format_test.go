package archive

import (
	"database/sql/driver"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
)

func TestEveryValueSurvivesAFileOfManyPages(t *testing.T) {
	const rowCount = 60_000
	random := rand.New(rand.NewPCG(1, 2))
	valuesByClass := map[table.Class][]driver.Value{
		table.Integer: {nil, int64(math.MinInt64), int64(math.MaxInt64), int64(0)},
		table.Decimal: {nil, []byte("-0.10"), []byte(strings.Repeat("9", 65))},
		table.Float:   {nil, float32(0.1), float32(math.MaxFloat32), float32(math.Inf(-1))},
		table.Double:  {nil, 5e-324, -1.5},
		table.Date:    {nil, []byte("0000-00-00 00:00:00"), []byte("2021-02-31"), []byte("-4712-01-01 00:00:00.123456789")},
		table.Text:    {nil, []byte(""), []byte("é\x00 "), []byte("\xc3"), []byte("\xa9")},
		table.Binary:  {nil, []byte(""), []byte(strings.Repeat("\x00\xff", 20))},
		"null":        {nil},
	}
	columns := []table.Column{{Name: "id", Class: table.Integer}}
	for class := range valuesByClass {
		columns = append(columns, table.Column{Name: "a, `b`." + string(class), SourceType: "type", Class: class})
	}
	batch := table.NewBatch(columns)
	expected := make([][]driver.Value, rowCount)
	for _, id := range random.Perm(rowCount) {
		expected[id] = []driver.Value{int64(id)}
		for _, column := range columns[1:] {
			expected[id] = append(expected[id], valuesByClass[column.Class][random.IntN(len(valuesByClass[column.Class]))])
		}
		batch.Append(expected[id])
	}
	archive := newTestArchive(t)
	writer := must(archive.BeginUpdate())
	require.NoError(t, writer.AddRecords("cpe", batch))
	must(writer.Commit(testUpdate))
	require.NoError(t, writer.Close())

	rows := must(Open(archive.root).ReadRecords(t.Context(), "cpe", allIDs))
	require.Len(t, rows, rowCount)
	require.Equal(t, columns, rows[0].Batch.Columns)
	for id, row := range rows {
		for index, vector := range row.Batch.Vectors {
			if actual := vector.Get(row.Index); !assert.ObjectsAreEqual(expected[id][index], actual) {
				require.Equal(t, expected[id][index], actual, "id %d, column %s", id, vector.Name)
			}
		}
	}
}

// testdata/version1 was written by the first release of the format, and must stay readable.
func TestVersion1StaysReadable(t *testing.T) {
	archive := Open("testdata/version1")
	assert.True(t, must(archive.Verify(t.Context(), "")).OK)
	rows := must(readRows(t.Context(), newTestSource(archive, nil), localConfig, model.AllRowsFilter, idrange.All))
	require.Len(t, rows, 3)
	assert.Equal(t, []string{"1999-03-01 12:00:00.000", "a", "20"}, []string{rows[0].Start.String(), rows[0].Serial, fmt.Sprint(rows[0].LatencyMs.Int64)})
	assert.Equal(t, "Study", must(archive.listGroups(t.Context(), model.Latency)).Groups[0].Name.String)
	assert.Equal(t, "Study", must(archive.ReadSnapshot(t.Context(), "fcc_test"))[0].ListRows()[0].GetText("name"))
	assert.Equal(t, "1999-03-04", must(archive.LoadHead()).Kinds[model.Latency].Watermark)
}

func listPaths(t *testing.T, archive *Archive, pattern string) []string {
	t.Helper()
	return must(filepath.Glob(filepath.Join(archive.root, pattern)))
}

func flipByte(t *testing.T, filePath string) {
	t.Helper()
	content := must(os.ReadFile(filePath))
	content[len(content)/2] ^= 1
	require.NoError(t, os.WriteFile(filePath, content, fileMode))
}

func TestVerifyNamesEachProblemAndNoDamagedFileIsRead(t *testing.T) {
	for _, test := range []struct {
		name, pattern, expectedText string
		damage                      func(t *testing.T, filePath string)
		isReadable                  bool
	}{
		{"damaged file", latencyTable + "/000002-*", "is damaged", flipByte, false},
		{"missing file", latencyTable + "/000002-*", "is missing", func(t *testing.T, filePath string) { require.NoError(t, os.Remove(filePath)) }, false},
		{"damaged manifest", "manifests/000002-*", "is damaged", flipByte, false},
		{"damaged newest manifest", "manifests/000003-*", "is damaged", flipByte, false},
		{"missing manifest", "manifests/000002-*", "is missing", func(t *testing.T, filePath string) { require.NoError(t, os.Remove(filePath)) }, false},
		{"added file", latencyTable + "/000002-*", "was added", func(t *testing.T, filePath string) {
			require.NoError(t, os.WriteFile(filePath+".copy", nil, fileMode))
		}, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			archive := newTestArchive(t)
			for id := range int64(3) {
				addUpdate(t, archive, newLatencyBatch(20, id))
			}
			require.True(t, must(archive.Verify(t.Context(), "")).OK)
			test.damage(t, listPaths(t, archive, test.pattern)[0])

			verification := must(archive.Verify(t.Context(), ""))
			require.False(t, verification.OK)
			assert.Equal(t, errcode.ArchiveDamaged, verification.Problems[0].Code)
			assert.Contains(t, verification.Problems[0].Name, strings.TrimSuffix(test.pattern, "*"))
			assert.Contains(t, verification.Problems[0].Message, test.expectedText)
			rows, err := readRows(t.Context(), newTestSource(Open(archive.root), nil), localConfig, model.AllRowsFilter, idrange.All)
			if test.isReadable {
				assert.Len(t, rows, 3)
			} else {
				require.ErrorIs(t, err, errcode.ArchiveDamaged)
				assert.Empty(t, rows)
			}
		})
	}
}

func TestExpectedHashDetectsATruncatedOrReplacedChain(t *testing.T) {
	archive := newTestArchive(t)
	first := addUpdate(t, archive, newLatencyBatch(20, 1))
	second := addUpdate(t, archive, newLatencyBatch(20, 2))
	assert.Equal(t, 1, must(archive.Verify(t.Context(), first.Hash)).ExpectedManifest)
	for _, filePath := range listPaths(t, archive, "*/000002-*") {
		require.NoError(t, os.Remove(filePath))
	}
	for range 2 {
		assert.True(t, must(archive.Verify(t.Context(), "")).OK)
		assert.Equal(t, errcode.ArchiveTruncated, must(archive.Verify(t.Context(), second.Hash)).Problems[0].Code)
		require.ErrorIs(t, archive.CheckOwner("installation", second.Hash), errcode.ArchiveTruncated)
		addUpdate(t, archive, newLatencyBatch(99, 2))
	}
	require.NoError(t, archive.CheckOwner("installation", first.Hash))
	require.ErrorIs(t, archive.CheckOwner("another", ""), errcode.ArchiveForeign)
}

func TestALaterFormatVersionIsRefused(t *testing.T) {
	archive := newTestArchive(t)
	require.NoError(t, archive.commitManifest(&manifest{Format: formatName, Version: formatVersion + 1, Number: 1}))
	_, err := archive.LoadHead()
	require.ErrorIs(t, err, errcode.ArchiveTooNew)
}

func TestAMissingOrEmptyDirectoryIsNoArchive(t *testing.T) {
	for _, directory := range []string{t.TempDir(), filepath.Join(t.TempDir(), "typo")} {
		_, err := Open(directory).Verify(t.Context(), "")
		require.ErrorIs(t, err, errcode.ArchiveNotFound)
		require.ErrorIs(t, newTestSource(Open(directory), nil).CheckTables(t.Context(), model.Latency), errcode.ArchiveNotFound)
	}
}

func TestUpdatesExcludeEachOtherAndFilesArePrivate(t *testing.T) {
	archive := newTestArchive(t)
	writer := must(archive.BeginUpdate())
	_, err := Open(archive.root).BeginUpdate()
	require.ErrorIs(t, err, errcode.ArchiveLocked)
	require.NoError(t, writer.Close())
	addUpdate(t, archive, newLatencyBatch(20, 1))
	require.NoError(t, filepath.Walk(archive.root, func(filePath string, info fs.FileInfo, err error) error {
		assert.Zero(t, info.Mode().Perm()&0o077, filePath)
		return err
	}))
}

// Each case leaves the directory as a kill at that step of a commit does.
func TestAnInterruptedUpdateIsFinishedOrDiscardedWhole(t *testing.T) {
	for name, test := range map[string]struct {
		stagedPatterns []string
		isStaged       bool
	}{
		"before its manifest is staged": {[]string{latencyTable + "/000002-*"}, false},
		"before a file is moved":        {[]string{latencyTable + "/000002-*", "manifests/000002-*"}, true},
		"before its manifest is moved":  {[]string{"manifests/000002-*"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			archive := newTestArchive(t)
			first := addUpdate(t, archive, newLatencyBatch(20, 1))
			addUpdate(t, archive, newLatencyBatch(20, 2))
			for _, pattern := range test.stagedPatterns {
				filePath := listPaths(t, archive, pattern)[0]
				require.NoError(t, archive.stageFile(must(filepath.Rel(archive.root, filePath)), must(os.ReadFile(filePath))))
				require.NoError(t, os.Remove(filePath))
			}
			for _, filePath := range listPaths(t, archive, "manifests/000002-*") {
				require.NoError(t, os.Remove(filePath))
			}
			verification := must(archive.Verify(t.Context(), first.Hash))
			assert.True(t, verification.OK)
			assert.Equal(t, first.Hash, verification.Hash)
			assert.Len(t, verification.Notes, 1)

			addUpdate(t, archive, newLatencyBatch(20, 3))
			verification = must(archive.Verify(t.Context(), first.Hash))
			assert.True(t, verification.OK)
			assert.Empty(t, verification.Notes)
			assert.Equal(t, map[bool]int64{false: 2, true: 3}[test.isStaged], verification.Rows[latencyTable])
		})
	}
}

// The two parts that become empty have the same content, and thus share a file.
func TestASnapshotWritesOnlyItsChangedParts(t *testing.T) {
	archive := newTestArchive(t)
	for _, step := range []struct {
		ids           []int64
		expectedFiles int
	}{{[]int64{1, 2, 11, 21}, 3}, {[]int64{1, 2, 11, 21}, 0}, {[]int64{1, 2, 11, 21, 22}, 1}, {[]int64{1, 2}, 1}, {[]int64{1, 2}, 0}} {
		writer := must(archive.BeginUpdate())
		require.NoError(t, writer.PutSnapshot("fcc_test", newLatencyBatch(20, step.ids...), func(row table.Row) int64 { return row.GetInt64("id") / 10 }))
		head := must(writer.Commit(testUpdate))
		require.NoError(t, writer.Close())
		assert.Len(t, listPaths(t, archive, fmt.Sprintf("control/fcc_test/%06d-*", head.Number)), step.expectedFiles)
		var ids []int64
		for _, batch := range must(archive.ReadSnapshot(t.Context(), "fcc_test")) {
			ids = slices.Concat(ids, must(listIDs(batch.FindVector("id"))))
		}
		assert.Equal(t, step.ids, ids)
	}
}
