package spool

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// MaxAge is how long a named file is kept after its last write.
	MaxAge = 14 * 24 * time.Hour

	namePrefix = "fccimport-"
	nameSuffix = ".spool"
)

// File stores a spool's encoded rows.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// NamedFile is a File that outlives its process.
type NamedFile interface {
	File
	Truncate(size int64) error
	// Remove deletes the file, unless its name now belongs to another one.
	Remove() error
}

// Storage provides the files of spools.
type Storage interface {
	// CreateTempFile creates a private file that has no name.
	CreateTempFile() (File, error)
	// OpenNamedFile opens or creates a private file, which no other caller can write until it is closed.
	OpenNamedFile(name string) (NamedFile, error)
}

// Directory is the [Storage] in a directory, which other users may share. "" selects [os.TempDir].
type Directory string

func (d Directory) getPath() string {
	if d == "" {
		return os.TempDir()
	}
	return string(d)
}

func (d Directory) getFilePath(name string) string {
	return filepath.Join(d.getPath(), namePrefix+name+nameSuffix)
}

// CreateTempFile implements [Storage].
func (d Directory) CreateTempFile() (File, error) { return CreateTempFile(string(d)) }

// CreateTempFile creates a private, unlinked file in directory, or in [os.TempDir] if directory is "".
func CreateTempFile(directory string) (File, error) {
	file, err := os.CreateTemp(directory, namePrefix+"*"+nameSuffix)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// OpenNamedFile implements [Storage]. It first removes this user's files that are older than MaxAge.
func (d Directory) OpenNamedFile(name string) (NamedFile, error) {
	d.removeExpiredFiles()
	path := d.getFilePath(name)
	file, err := openPrivateFile(path, os.O_CREATE)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		// A holder that was replaced still has the file open. It keeps the file, without its name.
		if err := os.Remove(path); err != nil {
			return nil, err
		}
		file, err = openPrivateFile(path, os.O_CREATE|os.O_EXCL)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// RemoveNamedFile deletes a file of OpenNamedFile, if it exists.
func (d Directory) RemoveNamedFile(name string) error {
	err := os.Remove(d.getFilePath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// removeExpiredFiles ignores errors, because the next call tries again.
func (d Directory) removeExpiredFiles() {
	entries, _ := os.ReadDir(d.getPath())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), namePrefix) || !strings.HasSuffix(entry.Name(), nameSuffix) {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < MaxAge {
			continue
		}
		if file, err := openPrivateFile(filepath.Join(d.getPath(), entry.Name()), 0); err == nil {
			_ = errors.Join(file.Remove(), file.Close())
		}
	}
}

type lockedFile struct{ *os.File }

// openPrivateFile opens and locks path. It refuses a link, and a file that another user owns or can write.
func openPrivateFile(path string, flags int) (lockedFile, error) {
	file, err := os.OpenFile(path, flags|os.O_RDWR|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return lockedFile{}, err
	}
	if err := lockPrivateFile(file); err != nil {
		return lockedFile{}, errors.Join(fmt.Errorf("open %s: %w", path, err), file.Close())
	}
	return lockedFile{file}, nil
}

func lockPrivateFile(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	status := info.Sys().(*syscall.Stat_t)
	if !info.Mode().IsRegular() || int(status.Uid) != os.Geteuid() || status.Nlink != 1 || info.Mode()&0o002 != 0 {
		return fmt.Errorf("not a private file: mode %s, owner %d, %d link(s)", info.Mode(), status.Uid, status.Nlink)
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return err
	}
	// Kubernetes grants the pod's group access to every file when it mounts a volume.
	return file.Chmod(0o600)
}

func (f lockedFile) Remove() error {
	opened, err := f.Stat()
	if err != nil {
		return err
	}
	named, err := os.Lstat(f.Name())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(opened, named) {
		return nil
	}
	return os.Remove(f.Name())
}
