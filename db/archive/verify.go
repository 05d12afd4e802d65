package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Verification is the result of checking every file of an archive.
type Verification struct {
	OK        bool   `json:"ok"`
	Manifests int    `json:"manifests"`
	Hash      string `json:"hash"` // of the newest manifest
	Files     int    `json:"files"`
	Bytes     int64  `json:"bytes"`
	// Rows counts the rows of each source table, with every version.
	Rows map[string]int64 `json:"rows"`
	// ExpectedManifest is the number of the manifest with the expected hash, or 0.
	ExpectedManifest int       `json:"expectedManifest"`
	Problems         []Problem `json:"problems"`
	// Notes name the operators' acceptances, and an unfinished update.
	Notes []string `json:"notes"`
}

// Problem is a damaged, missing or added file, or an expected hash that no manifest has.
type Problem struct {
	Code    errcode.Code `json:"code"`
	Name    string       `json:"name"`
	Message string       `json:"message"`
}

// Verify checks every hash and the chain. expectedHash, unless empty, must be the hash of a manifest.
func (a *Archive) Verify(ctx context.Context, expectedHash string) (*Verification, error) {
	if err := a.checkDirectory(); err != nil {
		return nil, err
	}
	// The files are listed first, so that a manifest that is committed meanwhile covers all of them.
	presentPaths, err := a.listFiles()
	if err != nil {
		return nil, err
	}
	v := &Verification{Rows: map[string]int64{}, Problems: []Problem{}, Notes: []string{}}
	staged, _ := listManifestPaths(a.root, stagingDirectory+"/"+manifestDirectory) // Without it, its files count as added.
	unfinishedPaths := a.listUnfinishedFiles(staged)
	manifests, err := a.verifyManifests(v, presentPaths)
	if err != nil {
		return nil, err
	}
	for _, m := range manifests {
		v.addManifest(m, expectedHash)
		for _, file := range m.Files {
			delete(presentPaths, file.Path)
		}
	}
	files := listCurrentFiles(manifests)
	fileErrors, err := a.checkFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	for index, file := range files {
		v.addFile(file, fileErrors[index])
	}
	v.addUnlistedFiles(presentPaths, unfinishedPaths)
	if v.Manifests == 0 && expectedHash == "" && !slices.ContainsFunc(v.Problems, func(p Problem) bool { return strings.HasSuffix(p.Name, ".json") }) {
		return nil, a.newEmptyError()
	}
	if expectedHash != "" && v.ExpectedManifest == 0 {
		v.addProblem(errcode.ArchiveTruncated.Errorf(errcode.Values{Name: expectedHash}, "no manifest has the hash %s: the chain is truncated or replaced", expectedHash))
	}
	v.OK = len(v.Problems) == 0
	return v, nil
}

func (a *Archive) listFiles() (map[string]bool, error) {
	paths := map[string]bool{}
	err := fs.WalkDir(os.DirFS(a.root), ".", func(filePath string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case filePath == "lost+found": // The archive may be the root of a file system.
			return fs.SkipDir
		case filePath == stagingDirectory && entry.IsDir():
			paths[filePath] = true
			return fs.SkipDir
		case !entry.IsDir() && filePath != lockFileName:
			paths[filePath] = true
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the files of %s: %w", a.root, err)
	}
	return paths, nil
}

// listUnfinishedFiles returns the files of a staged manifest that are in place, and match it.
func (a *Archive) listUnfinishedFiles(stagedPaths []string) map[string]bool {
	paths := map[string]bool{stagingDirectory: true}
	for _, manifestPath := range stagedPaths {
		if staged, err := readManifest(a.root, manifestPath); err == nil {
			for _, file := range staged.Files {
				paths[file.Path] = true
			}
		}
	}
	return paths
}

// verifyManifests returns the intact manifests, and removes all manifests from presentPaths.
func (a *Archive) verifyManifests(v *Verification, presentPaths map[string]bool) (manifests []*manifest, err error) {
	paths, err := listManifestPaths(a.root, manifestDirectory)
	if err != nil {
		return nil, err
	}
	previous := &manifest{}
	for _, manifestPath := range paths {
		delete(presentPaths, manifestPath)
		next, err := readManifest(a.root, manifestPath)
		if err == nil {
			manifests = append(manifests, next)
			if previous != nil {
				err = next.checkLink(previous)
			}
		}
		if err != nil && !errors.Is(err, errcode.ArchiveDamaged) {
			return nil, err
		}
		v.addProblem(err)
		previous = next
	}
	return manifests, nil
}

// checkFiles returns the error of reading each file.
func (a *Archive) checkFiles(ctx context.Context, files []*fileEntry) ([]error, error) {
	fileErrors := make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for index, file := range files {
		group.Go(func() error {
			if ctx.Err() == nil {
				_, fileErrors[index] = readDataFile(a.root, file)
			}
			return ctx.Err()
		})
	}
	return fileErrors, group.Wait()
}

// ListDamagedFiles returns the files that are missing or differ from their hash. One that cannot be read is an error.
func (a *Archive) ListDamagedFiles(ctx context.Context) (damagedFiles []model.ArchiveFile, err error) {
	loaded, err := a.getChain()
	if err != nil {
		return nil, err
	}
	files := listCurrentFiles(loaded.manifests)
	fileErrors, err := a.checkFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	for index, file := range files {
		if errors.Is(fileErrors[index], errcode.ArchiveDamaged) {
			damagedFiles = append(damagedFiles, model.ArchiveFile{Path: file.Path, Table: file.getDirectory(), Rows: file.Rows, IDs: file.IDs})
		} else if fileErrors[index] != nil {
			return nil, fileErrors[index]
		}
	}
	return damagedFiles, nil
}

func (v *Verification) addManifest(m *manifest, expectedHash string) {
	v.Manifests++
	v.Hash = m.hash
	if m.hash == expectedHash {
		v.ExpectedManifest = m.Number
	}
	if m.Accepted != nil {
		v.Notes = append(v.Notes, fmt.Sprintf("in update %d, %s accepted %d finding(s): %s", m.Number, m.Accepted.By, len(m.Accepted.Findings), m.Accepted.Reason))
	}
	for _, filePath := range m.LostFiles {
		v.Notes = append(v.Notes, fmt.Sprintf("update %d declares %s lost", m.Number, filePath))
	}
}

func (v *Verification) addFile(file *fileEntry, readErr error) {
	v.Files++
	v.Bytes += file.Bytes
	if len(file.IDs) > 0 {
		v.Rows[file.getDirectory()] += file.Rows
	}
	if readErr != nil && !errors.Is(readErr, errcode.ArchiveDamaged) {
		readErr = newDamageError(file.Path, "is unreadable: %v", readErr)
	}
	v.addProblem(readErr)
}

func (v *Verification) addUnlistedFiles(paths, unfinishedPaths map[string]bool) {
	if paths[stagingDirectory] {
		v.Notes = append(v.Notes, "an update is running or was interrupted; its files are not part of the archive, and the next update finishes or removes them")
	}
	var addedPaths []string
	for filePath := range paths {
		if !unfinishedPaths[filePath] {
			addedPaths = append(addedPaths, filePath)
		}
	}
	slices.Sort(addedPaths)
	for _, filePath := range addedPaths {
		v.addProblem(newDamageError(filePath, "was added: no intact manifest lists it"))
	}
}

func (v *Verification) addProblem(err error) {
	if err != nil {
		coded := errcode.Find(err)
		v.Problems = append(v.Problems, Problem{coded.Code, coded.Name, err.Error()})
	}
}
