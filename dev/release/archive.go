package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"
)

type file struct {
	name    string
	mode    int64
	content []byte
}

// collectBundledFiles returns the files that are packaged with the binary.
func collectBundledFiles(repository fs.FS) (files []file, err error) {
	addFile := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) == ".go" || strings.Contains(name, "testdata") {
			return err
		}
		content, err := fs.ReadFile(repository, name)
		files = append(files, file{strings.TrimPrefix(name, "dev/"), 0o644, content})
		return err
	}
	for _, root := range []string{"README.md", "CHANGELOG.md", "docs", "sql", "migrations", "dev/packaging"} {
		if err := fs.WalkDir(repository, root, addFile); err != nil {
			return nil, fmt.Errorf("collect files under %s: %w", root, err)
		}
	}
	return files, nil
}

// createArchive returns a .tar.gz archive with files under directory.
func createArchive(directory string, modTime time.Time, files []file) ([]byte, error) {
	var entries []tarEntry
	for _, f := range files {
		entries = append(entries, tarEntry{name: path.Join(directory, f.name), mode: f.mode, content: f.content})
	}
	tarBytes, err := createTar(modTime, entries)
	if err != nil {
		return nil, err
	}
	var archiveBytes bytes.Buffer
	compressor := gzip.NewWriter(&archiveBytes)
	_, err = compressor.Write(tarBytes)
	err = errors.Join(err, compressor.Close())
	return archiveBytes.Bytes(), err
}

// tarEntry is a file, or a directory if its name ends with a slash.
type tarEntry struct {
	file
	ownerID int
}

func createTar(modTime time.Time, entries []tarEntry) ([]byte, error) {
	var tarBytes bytes.Buffer
	archive := tar.NewWriter(&tarBytes)
	for _, entry := range entries {
		header := tar.Header{Name: entry.name, Mode: entry.mode, Size: int64(len(entry.content)), ModTime: modTime, Uid: entry.ownerID, Gid: entry.ownerID}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, fmt.Errorf("write tar header of %s: %w", header.Name, err)
		}
		if _, err := archive.Write(entry.content); err != nil {
			return nil, fmt.Errorf("write tar entry %s: %w", header.Name, err)
		}
	}
	err := archive.Close()
	return tarBytes.Bytes(), err
}
