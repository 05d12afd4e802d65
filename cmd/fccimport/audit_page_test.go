package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const previousPage = "<!DOCTYPE html><p>previous"

func writeTempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func assertOnlyFile(t *testing.T, path, expectedContent string) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, expectedContent, string(content))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1, "no temporary file remains")
}

func TestAuditPageIsReplacedOnlyByCompletePage(t *testing.T) {
	path := writeTempFile(t, "report.html", previousPage)
	link := filepath.Join(t.TempDir(), "latest.html")
	require.NoError(t, os.Symlink(path, link))
	page, err := newAuditPage(link)
	require.NoError(t, err)
	assertOnlyFile(t, path, previousPage)

	errRender := errors.New("rendering failed")
	require.ErrorIs(t, page.replaceContent(func(out io.Writer) error {
		_, err := io.WriteString(out, "<!DOCTYPE html><p>partial")
		return errors.Join(err, errRender)
	}), errRender)
	assertOnlyFile(t, path, previousPage)

	require.NoError(t, page.replaceContent(writeNewPage))
	assertOnlyFile(t, path, "<!DOCTYPE html><p>new")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func writeNewPage(out io.Writer) error {
	_, err := io.WriteString(out, "<!DOCTYPE html><p>new")
	return err
}

func TestAuditPageIsWrittenToPipe(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer closeAll(reader)
	page, err := newAuditPage(fmt.Sprintf("/dev/fd/%d", writer.Fd()))
	require.NoError(t, err)
	require.NoError(t, errors.Join(page.replaceContent(writeNewPage), writer.Close()))
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, "<!DOCTYPE html><p>new", string(content))
}

func TestAuditPageRefusesInvalidPaths(t *testing.T) {
	report := writeTempFile(t, "report.json", `{"ok": true}`)
	for _, path := range []string{"", t.TempDir(), filepath.Join(t.TempDir(), "missing", "report.html"), report} {
		_, err := newAuditPage(path)
		require.Error(t, err, path)
	}
	assertOnlyFile(t, report, `{"ok": true}`)
}
