package views

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

func mustReadFile(t *testing.T, dialect Dialect, text string) File {
	t.Helper()
	file, err := Read(strings.NewReader(text), dialect)
	require.NoError(t, err, text)
	return file
}

func encodeUTF16(text string, order binary.AppendByteOrder) string {
	var raw []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		raw = order.AppendUint16(raw, unit)
	}
	return string(raw)
}

func TestReadNormalizesEncodingAndLineEndings(t *testing.T) {
	const unixText = "-- Grün's views\n--Name : CPE\nSELECT id, 'é; -- name: x' AS serial -- it's so?\n\n/* ) */ FROM devices;\n\n-- name: ug_fcc :absent\n"
	windowsText := strings.ReplaceAll(unixText, "\n", "\r\n")
	for _, encodedText := range []string{unixText, windowsText, "\uFEFF" + windowsText, encodeUTF16(windowsText, binary.LittleEndian), encodeUTF16(unixText, binary.BigEndian)} {
		file := mustReadFile(t, MySQL, encodedText)
		assert.Equal(t, unixText, file.Record.Text)
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(unixText))), file.Record.Hash)
		assert.Equal(t, "SELECT 1 FROM (SELECT id, 'é; -- name: x' AS serial\n  FROM devices) c JOIN cpe_more m", file.Apply("SELECT 1 FROM cpe c JOIN cpe_more m"))
		assert.Equal(t, []bool{true, false, false, true}, []bool{file.ReadsTable("cpe"), file.ReadsTable("ug_fcc"), file.ReadsTable("ug_task"), file.ReadsTable("product_class")})
	}
	assert.Contains(t, mustReadFile(t, Oracle, "-- Gr\xfcn\n-- name: cpe\nSELECT 1 FROM t").Record.Text, "Gr\uFFFDn", "invalid UTF-8 in a comment must become U+FFFD")
}

func TestUnicodeSpacesAreNormalizedOutsideStrings(t *testing.T) {
	pastedText := strings.ReplaceAll("-- name: ug_fcc :absent\n\uFEFF-- name: cpe\nSELECT id, 'a b' AS serial FROM t", " ", "\u00A0")
	for _, dialect := range []Dialect{MySQL, Oracle} {
		assert.Equal(t, "FROM (SELECT id, 'a\u00A0b' AS serial FROM t)", mustReadFile(t, dialect, pastedText).Apply("FROM cpe"))
		_, err := Read(strings.NewReader(pastedText+" --\u00A0GUESS"), dialect)
		assert.ErrorIs(t, err, errcode.ViewsUnconfirmed)
	}
}

func TestApplyDoesNotExpandViewsRecursively(t *testing.T) {
	file := mustReadFile(t, MySQL, "-- name: ug_task\nSELECT * FROM ug_fcc\n-- name: ug_fcc\nSELECT '$1' FROM ug_task")
	assert.Equal(t, "FROM (SELECT '$1' FROM ug_task) f JOIN (SELECT * FROM ug_fcc) t", file.Apply("FROM ug_fcc f JOIN ug_task t"))
}

func TestInvalidFileErrorIncludesLineNumber(t *testing.T) {
	const cpe = "-- name: cpe\n"
	for text, expected := range map[string]string{
		"\uFEFF\r\n":                            "it is empty",
		"SELECT 1":                              "line 1: each SELECT needs a line above it",
		"\n-- name: cpes\nSELECT 1":             `line 2: "cpes" is none of the tables`,
		cpe + "SELECT 1;\n" + cpe + "SELECT 2":  "line 3: cpe has a view on line 1 already",
		cpe:                                     "line 1: cpe has no SELECT",
		cpe + ";":                               "line 2: it must begin with SELECT",
		"-- name: cpe :many\nSELECT 1":          "only :absent may follow",
		"-- name: ug_reactivate :absent":        "cannot be absent; if the source has nothing like it, say so with a view that has no rows: SELECT 0 AS id, NULL AS ug_id",
		"-- name: ug_fcc absent\nSELECT 1":      "line 2: ug_fcc is declared absent",
		cpe + "DELETE FROM cpe":                 "line 2: it must begin with SELECT",
		cpe + "SELECT 1;\nDROP TABLE cpe":       "the view cpe, line 3: a second statement",
		cpe + "SELECT 1) a, (SELECT 2":          "this ) closes nothing",
		cpe + "SELECT (1":                       "a ( is never closed",
		cpe + "SELECT 'a\\'":                    "line 2: ' is never closed",
		cpe + "SELECT 1 /* more":                "/* is never closed",
		cpe + "SELECT 1 /*!50000 FOR UPDATE */": "the server would run",
		cpe + "SELECT 1 FROM t for update":      "UPDATE is not allowed",
		cpe + "SELECT 1 LOCK IN SHARE MODE":     "LOCK is not allowed",
		cpe + "SELECT 1 INTO OUTFILE 'x'":       "INTO is not allowed",
		cpe + "WITH a AS (SELECT 1) DELETE t":   "DELETE is not allowed",
		cpe + "SELECT ?":                        "a parameter",
		cpe + "SELECT @a := 1":                  "a parameter or an assignment",
		cpe + "SELECT 'Gr\xfcn'":                "line 2: this is not UTF-8",
		cpe + "SELECT '\x1b[2J'":                "control character",
		"S\x00E\x00":                            "it is not text",
		cpe + "SELECT 1, -- GUESS\n2 --GUESS: ": "line 2: 2 guess(es)",
		strings.Repeat(" ", MaxBytes+1):         "longer than 32000 bytes",
	} {
		_, err := Read(strings.NewReader(text), MySQL)
		require.ErrorContains(t, err, expected, "%.80q", text)
		assert.NotEmpty(t, errcode.Find(err).Code, "%.80q", text)
	}
}

func TestReadRejectsInfiniteInput(t *testing.T) {
	_, err := Read(iotest.HalfReader(infiniteReader{}), MySQL)
	assert.ErrorIs(t, err, errTooLong)
}

type infiniteReader struct{}

func (infiniteReader) Read(buffer []byte) (int, error) { return copy(buffer, "\r\n\r\n"), nil }

func TestDialectSpecificStringsAndComments(t *testing.T) {
	for _, c := range []struct {
		dialect        Dialect
		text, expected string
	}{
		{MySQL, "SELECT 'a'';?', `c;`, t.update, 5--1 # it's\n;", "SELECT 'a'';?', `c;`, t.update, 5--1"},
		{MySQL, "(SELECT /*+ NO_ICP(t) */ 'a\n\nb')", "(SELECT /*+ NO_ICP(t) */ 'a\n\nb')"},
		{Oracle, "SELECT 'a\\', serial#, \"a;b\", TO_CHAR(d, 'HH24:MI') --it's\nFROM t;", "SELECT 'a\\', serial#, \"a;b\", TO_CHAR(d, 'HH24:MI')\nFROM t"},
	} {
		actual, err := ParseSingleSelect(c.text, c.dialect)
		require.NoError(t, err)
		assert.Equal(t, c.expected, actual)
	}
	for _, invalidSQL := range []string{"", "SELECT q'[it's]' FROM dual", "SELECT :first_id FROM dual", "WITH FUNCTION f RETURN NUMBER IS BEGIN"} {
		_, err := ParseSingleSelect(invalidSQL, Oracle)
		assert.Error(t, err, invalidSQL)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("-- name: cpe\nSELECT t.id, 'a' FROM s.t t UNION ALL SELECT * FROM (SELECT 1) u; -- x", true)
	f.Fuzz(func(t *testing.T, text string, oracle bool) {
		dialect := map[bool]Dialect{false: MySQL, true: Oracle}[oracle]
		file, err := Read(strings.NewReader(text), dialect)
		if view, found := file.FindView("cpe"); err == nil && found {
			file.TraceID("cpe", Catalog{})
			reparsed, err := ParseSingleSelect(view.Select, dialect)
			require.NoError(t, err)
			assert.Equal(t, view.Select, reparsed)
		}
	})
}
