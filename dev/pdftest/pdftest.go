// Package pdftest prints HTML to PDF with Chromium, and extracts the text that a reader would copy from it.
package pdftest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// PrintPages returns the text of each printed page of html. The PDF is one of the test's artifacts.
func PrintPages(t *testing.T, html string) []string {
	t.Helper()
	directory := t.TempDir()
	htmlPath := filepath.Join(directory, "page.html")
	pdfPath := filepath.Join(t.ArtifactDir(), "page.pdf")
	require.NoError(t, os.WriteFile(htmlPath, []byte(html), 0o600))
	args := []string{
		"--headless", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking", "--disable-component-update", "--no-first-run",
		"--no-pdf-header-footer", "--user-data-dir=" + filepath.Join(directory, "profile"), "--print-to-pdf=" + pdfPath, htmlPath,
	}
	if os.Geteuid() == 0 { // Chromium has no sandbox for root.
		args = append(args, "--no-sandbox")
	}
	output, err := exec.CommandContext(t.Context(), "chromium", args...).CombinedOutput()
	require.NoError(t, err, "this test needs the package chromium: %s", output)
	text, err := exec.CommandContext(t.Context(), "pdftotext", "-layout", pdfPath, "-").Output()
	require.NoError(t, err, "this test needs the package poppler-utils")
	return strings.Split(strings.TrimSuffix(string(text), "\f"), "\f")
}
