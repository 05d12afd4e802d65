// Package archive stores a frozen copy of the source in Parquet files, under a hash chain of manifests, and
// reads it as a [store.Source]. docs/archive.md describes the format.
package archive

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
)

// Manifests are read concurrently, since on a network disk the latency of each file dominates.
const manifestReaders = 16

// Archive is a directory. It is safe for concurrent use.
type Archive struct {
	root  string
	cache fileCache

	mutex sync.Mutex
	chain *chain // nil until the first use
}

// chain is the immutable content of the manifests.
type chain struct {
	manifests []*manifest
	files     map[string][]*fileEntry // by directory, oldest first
}

// Open returns the archive in directory, without reading it.
func Open(directory string) *Archive { return &Archive{root: directory} }

// Directory returns the path that the archive was opened with.
func (a *Archive) Directory() string { return a.root }

func (c *chain) getLast() *manifest {
	if len(c.manifests) == 0 {
		return &manifest{}
	}
	return c.manifests[len(c.manifests)-1]
}

// getChain returns the chain as it was last loaded.
func (a *Archive) getChain() (*chain, error) {
	a.mutex.Lock()
	loaded := a.chain
	a.mutex.Unlock()
	if loaded != nil {
		return loaded, nil
	}
	return a.reloadChain()
}

// reloadChain reads the manifests that were added since the last call.
func (a *Archive) reloadChain() (*chain, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err := a.checkDirectory(); err != nil {
		return nil, err
	}
	paths, err := listManifestPaths(a.root, manifestDirectory)
	if err != nil {
		return nil, err
	}
	manifests := make([]*manifest, len(paths))
	var group errgroup.Group
	group.SetLimit(manifestReaders)
	for index, manifestPath := range paths {
		if a.chain != nil && index < len(a.chain.manifests) && a.chain.manifests[index].getPath() == manifestPath {
			manifests[index] = a.chain.manifests[index]
			continue
		}
		group.Go(func() (err error) {
			manifests[index], err = readManifest(a.root, manifestPath)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	loaded := &chain{files: map[string][]*fileEntry{}}
	for _, next := range manifests {
		if err := next.checkLink(loaded.getLast()); err != nil {
			return nil, err
		}
		loaded.manifests = append(loaded.manifests, next)
	}
	for _, file := range listCurrentFiles(manifests) {
		loaded.files[file.getDirectory()] = append(loaded.files[file.getDirectory()], file)
	}
	a.chain = loaded
	return loaded, nil
}

// listCurrentFiles returns the files of manifests that none of them declares lost, oldest first.
func listCurrentFiles(manifests []*manifest) (files []*fileEntry) {
	isLost := map[string]bool{}
	for _, m := range manifests {
		files = append(files, m.Files...)
		for _, filePath := range m.LostFiles {
			isLost[filePath] = true
		}
	}
	return slices.DeleteFunc(files, func(file *fileEntry) bool { return isLost[file.Path] })
}

func (a *Archive) checkDirectory() error {
	if _, err := os.Stat(a.root); err != nil {
		return errcode.ArchiveNotFound.Errorf(errcode.Values{Name: a.root}, "cannot open the archive: %w", err)
	}
	return nil
}

// LoadHead reads any new manifests, and returns the newest.
func (a *Archive) LoadHead() (model.ArchiveHead, error) {
	loaded, err := a.reloadChain()
	if err != nil {
		return model.ArchiveHead{}, err
	}
	last := loaded.getLast()
	head := model.ArchiveHead{Number: last.Number, Hash: last.hash, ArchiveUpdate: last.ArchiveUpdate}
	for _, m := range loaded.manifests {
		if m.Accepted != nil && len(m.Accepted.Findings) > 0 {
			head.Acceptances = append(head.Acceptances, *m.Accepted)
		}
	}
	return head, nil
}

// RequireHead is LoadHead, but returns an error if the archive has no manifest.
func (a *Archive) RequireHead() (model.ArchiveHead, error) {
	head, err := a.LoadHead()
	if err == nil && head.Number == 0 {
		err = a.newEmptyError()
	}
	return head, err
}

func (a *Archive) newEmptyError() error {
	return errcode.ArchiveNotFound.Errorf(errcode.Values{Name: a.root}, "%s holds no archive: it has no manifest", a.root)
}

// CheckOwner returns an error if the archive belongs to another installation, or lacks the manifest with
// recordedHash, which is empty if the installation has recorded none.
func (a *Archive) CheckOwner(installationID, recordedHash string) error {
	loaded, err := a.reloadChain()
	if err != nil {
		return err
	}
	if last := loaded.getLast(); last.Number > 0 && last.InstallationID != installationID {
		return errcode.ArchiveForeign.Conflictf(errcode.Values{Name: last.InstallationID},
			"the archive in %s belongs to the installation %s, and the control database to %s", a.root, last.InstallationID, installationID)
	}
	if recordedHash != "" && !slices.ContainsFunc(loaded.manifests, func(m *manifest) bool { return m.hash == recordedHash }) {
		return errcode.ArchiveTruncated.Conflictf(errcode.Values{Name: recordedHash},
			"the control database records the archive update %s, which is not among the %d manifest(s) in %s", recordedHash, len(loaded.manifests), a.root)
	}
	return nil
}

// findParts returns the newest file of each part of a control table.
func (c *chain) findParts(tableName string) map[int64]*fileEntry {
	parts := map[int64]*fileEntry{}
	for _, file := range c.files[path.Join(snapshotDirectory, tableName)] {
		parts[file.Part] = file
	}
	return parts
}

// ListSnapshotTables returns the names of the control tables in the last snapshot.
func (a *Archive) ListSnapshotTables() (names []string, err error) {
	loaded, err := a.getChain()
	if err != nil {
		return nil, err
	}
	for _, directory := range slices.Sorted(maps.Keys(loaded.files)) {
		if path.Dir(directory) == snapshotDirectory {
			names = append(names, path.Base(directory))
		}
	}
	return names, nil
}

// ReadSnapshot returns the rows of a control table in the last snapshot.
func (a *Archive) ReadSnapshot(ctx context.Context, tableName string) (batches []*table.Batch, err error) {
	loaded, err := a.getChain()
	if err != nil {
		return nil, err
	}
	parts := loaded.findParts(tableName)
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		batch, err := a.readBatch(ctx, parts[part])
		if err != nil {
			return nil, fmt.Errorf("read the snapshot of %s: %w", tableName, err)
		}
		batches = append(batches, batch)
	}
	return batches, nil
}
