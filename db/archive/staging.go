package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// An update writes its files and then its manifest below the staging directory, and moves them into place in the
// same order. A reader thus sees the update entirely or not at all, and a staged manifest is always complete.

func (a *Archive) getStagedPath(filePath string) string {
	return filepath.Join(a.root, stagingDirectory, filepath.FromSlash(filePath))
}

func (a *Archive) stageFile(filePath string, content []byte) error {
	stagedPath := a.getStagedPath(filePath)
	if err := os.MkdirAll(filepath.Dir(stagedPath), directoryMode); err != nil {
		return err
	}
	return renameio.WriteFile(stagedPath, content, fileMode, renameio.WithTempDir(filepath.Dir(stagedPath)))
}

// readStagedManifest returns the manifest of an interrupted update that follows last, or nil.
func (a *Archive) readStagedManifest(last *manifest) (*manifest, error) {
	paths, err := listManifestPaths(a.root, path.Join(stagingDirectory, manifestDirectory))
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	staged, err := readManifest(a.root, paths[0])
	if err != nil || staged.PreviousHash != last.hash {
		return nil, err
	}
	return staged, nil
}

// prepareStaging leaves no staging directory, and returns the resulting chain. The caller holds the lock.
func (a *Archive) prepareStaging() (*chain, error) {
	loaded, err := a.reloadChain()
	if err != nil {
		return nil, err
	}
	staged, err := a.readStagedManifest(loaded.getLast())
	if err != nil {
		return nil, err
	}
	if staged != nil {
		if err := a.publishUpdate(staged); err != nil {
			return nil, a.wrapWriteError(fmt.Errorf("finish interrupted update %d: %w", staged.Number, err))
		}
	}
	if err := os.RemoveAll(filepath.Join(a.root, stagingDirectory)); err != nil {
		return nil, a.wrapWriteError(err)
	}
	return a.reloadChain()
}

func (a *Archive) commitManifest(next *manifest) error {
	content, err := json.MarshalIndent(next, "", " ")
	if err != nil {
		return fmt.Errorf("encode manifest: %w", err)
	}
	content = append(content, '\n')
	next.hash = computeHash(content)
	if err := syncDirectories(filepath.Join(a.root, stagingDirectory), next); err != nil {
		return err
	}
	if err := a.stageFile(next.getPath(), content); err != nil {
		return err
	}
	return a.publishUpdate(next)
}

// publishUpdate moves the files of a staged manifest into place. It can be repeated after an interruption.
func (a *Archive) publishUpdate(staged *manifest) error {
	for _, file := range staged.Files {
		if err := a.publishFile(file.Path); err != nil {
			return err
		}
	}
	if err := syncDirectories(a.root, staged); err != nil {
		return err
	}
	if err := a.publishFile(staged.getPath()); err != nil {
		return err
	}
	return errors.Join(syncDirectory(filepath.Join(a.root, manifestDirectory)), syncDirectory(a.root))
}

func (a *Archive) publishFile(filePath string) error {
	finalPath := filepath.Join(a.root, filepath.FromSlash(filePath))
	if err := os.MkdirAll(filepath.Dir(finalPath), directoryMode); err != nil {
		return err
	}
	err := os.Rename(a.getStagedPath(filePath), finalPath)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(finalPath) // It was moved before the interruption.
	}
	return err
}

// syncDirectories makes the names of the manifest's files below root durable.
func syncDirectories(root string, m *manifest) error {
	isSynced := map[string]bool{}
	for _, file := range m.Files {
		for directory := file.getDirectory(); !isSynced[directory]; directory = path.Dir(directory) {
			isSynced[directory] = true
			if err := syncDirectory(filepath.Join(root, filepath.FromSlash(directory))); err != nil {
				return err
			}
		}
	}
	return nil
}

func syncDirectory(directory string) error {
	handle, err := os.Open(directory)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}
