package archive

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	formatName    = "fccimport-archive"
	formatVersion = 1

	manifestDirectory = "manifests"
	snapshotDirectory = "control"
	stagingDirectory  = "incomplete"
	lockFileName      = "lock"

	// A file's name has this many hex digits of its hash, so the newest manifest is protected too.
	nameHashLength = 16
)

// manifest lists the files that one update added.
type manifest struct {
	Format       string `json:"format"`
	Version      int    `json:"version"`
	Number       int    `json:"number"`
	PreviousHash string `json:"previousSha256"`
	model.ArchiveUpdate
	Files []*fileEntry `json:"files"`

	hash string
}

// fileEntry describes one Parquet file.
type fileEntry struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
	Rows   int64  `json:"rows"`

	// IDs covers the ids of a source table's rows. If IDsExact is set, it holds no others.
	IDs      []idrange.Range `json:"ids,omitempty"`
	IDsExact bool            `json:"idsExact,omitempty"`
	// FirstStart and LastStart bound the results' local start times in any zone, in milliseconds since 0001-01-01.
	FirstStart model.LocalTime `json:"firstStart,omitempty"`
	LastStart  model.LocalTime `json:"lastStart,omitempty"`
	// Part identifies the rows of a control table that the file replaces.
	Part int64 `json:"part,omitempty"`
}

func (e *fileEntry) getDirectory() string { return path.Dir(e.Path) }

func (m *manifest) getPath() string {
	return path.Join(manifestDirectory, formatFileName(m.Number, m.hash, ".json"))
}

func formatFileName(number int, hash, extension string) string {
	return fmt.Sprintf("%06d-%s%s", number, hash[:nameHashLength], extension)
}

func computeHash(content []byte) string {
	hash := sha256.Sum256(content)
	return hex.EncodeToString(hash[:])
}

var manifestNamePattern = regexp.MustCompile(`^(\d{6})-[0-9a-f]{16}\.json$`)

// listManifestPaths returns the paths of the manifests in root/directory, oldest first.
func listManifestPaths(root, directory string) (paths []string, err error) {
	entries, err := os.ReadDir(filepath.Join(root, directory))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list manifests: %w", err)
	}
	for _, entry := range entries {
		if manifestNamePattern.MatchString(entry.Name()) {
			paths = append(paths, path.Join(directory, entry.Name()))
		}
	}
	return paths, nil
}

func parseManifestNumber(manifestPath string) int {
	number, _ := strconv.Atoi(path.Base(manifestPath)[:6]) // It matches manifestNamePattern.
	return number
}

func newDamageError(filePath, format string, args ...any) error {
	return errcode.ArchiveDamaged.Errorf(errcode.Values{Name: filePath}, "archive file %s %s", filePath, fmt.Sprintf(format, args...))
}

// readFile returns the content of a file of the archive.
func readFile(root, filePath string) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(root, filepath.FromSlash(filePath)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, newDamageError(filePath, "is missing")
	} else if err != nil {
		return nil, fmt.Errorf("read archive file: %w", err)
	}
	return content, nil
}

// readManifest reads a manifest, and checks it against the hash in its name.
func readManifest(root, manifestPath string) (*manifest, error) {
	content, err := readFile(root, manifestPath)
	if err != nil {
		return nil, err
	}
	m := &manifest{hash: computeHash(content)}
	if path.Base(manifestPath) != formatFileName(parseManifestNumber(manifestPath), m.hash, ".json") {
		return nil, newDamageError(manifestPath, "is damaged: its SHA-256 is %s", m.hash)
	}
	// Unmarshal continues after a field of another type, so the version of a later format is known.
	err = json.Unmarshal(content, m)
	if m.Format == formatName && m.Version > formatVersion {
		return nil, errcode.ArchiveTooNew.Errorf(errcode.Values{Name: manifestPath}, "%s has format version %d, and this program reads up to %d",
			manifestPath, m.Version, formatVersion)
	}
	if err != nil || m.Format != formatName || m.Number != parseManifestNumber(manifestPath) {
		return nil, newDamageError(manifestPath, "is not a manifest with that number")
	}
	for _, file := range m.Files {
		if file == nil || !filepath.IsLocal(file.Path) {
			return nil, newDamageError(manifestPath, "lists a file outside the archive")
		}
	}
	return m, nil
}

// checkLink returns an error unless m follows previous, which is the zero manifest for the first.
func (m *manifest) checkLink(previous *manifest) error {
	switch {
	case m.Number > previous.Number+1:
		return newDamageError(fmt.Sprintf("%s/%06d-*.json", manifestDirectory, previous.Number+1), "is missing")
	case m.Number <= previous.Number || m.PreviousHash != previous.hash:
		return newDamageError(m.getPath(), "breaks the chain: it follows the manifest %q, not %q", m.PreviousHash, previous.hash)
	}
	return nil
}
