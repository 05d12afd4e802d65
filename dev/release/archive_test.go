package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestArchiveContainsBinaryAndBundledFiles(t *testing.T) {
	repository := fstest.MapFS{}
	for _, name := range []string{"README.md", "CHANGELOG.md", "go.mod", "docs/api.md", "sql/files.go", "sql/mysql/read.sql",
		"sql/testdata/parse.js", "migrations/1.sql", "dev/packaging/alerts.yml"} {
		repository[name] = &fstest.MapFile{Data: []byte("text of " + name)}
	}
	files, err := collectBundledFiles(repository)
	require.NoError(t, err)
	archiveBytes, err := createArchive("v1", time.Now(), append(files, file{"fccimport", 0o755, []byte("code")}))
	require.NoError(t, err)

	require.Equal(t, []file{
		{"v1/README.md", 0o644, []byte("text of README.md")},
		{"v1/CHANGELOG.md", 0o644, []byte("text of CHANGELOG.md")},
		{"v1/docs/api.md", 0o644, []byte("text of docs/api.md")},
		{"v1/sql/mysql/read.sql", 0o644, []byte("text of sql/mysql/read.sql")},
		{"v1/migrations/1.sql", 0o644, []byte("text of migrations/1.sql")},
		{"v1/packaging/alerts.yml", 0o644, []byte("text of dev/packaging/alerts.yml")},
		{"v1/fccimport", 0o755, []byte("code")},
	}, extractArchive(t, archiveBytes))

	delete(repository, "README.md")
	_, err = collectBundledFiles(repository)
	require.ErrorContains(t, err, "README.md")
}

func extractArchive(t *testing.T, archiveBytes []byte) (files []file) {
	decompressor, err := gzip.NewReader(bytes.NewReader(archiveBytes))
	require.NoError(t, err)
	archive := tar.NewReader(decompressor)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		files = append(files, file{header.Name, header.Mode, content})
	}
}
