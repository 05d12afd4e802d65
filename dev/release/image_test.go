package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// unpackTar extracts input into a new directory, and returns it with the headers by name.
func unpackTar(t *testing.T, input io.Reader) (directory string, headersByName map[string]*tar.Header) {
	t.Helper()
	directory = t.TempDir()
	headersByName = map[string]*tar.Header{}
	archive := tar.NewReader(input)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return directory, headersByName
		}
		require.NoError(t, err)
		headersByName[filepath.Clean(header.Name)] = header
		if header.Typeflag == tar.TypeDir {
			continue
		}
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		path := filepath.Join(directory, header.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, content, header.FileInfo().Mode()))
	}
}

func loadImage(t *testing.T, archiveBytes []byte) v1.Image {
	t.Helper()
	directory, _ := unpackTar(t, bytes.NewReader(archiveBytes))
	index, err := layout.ImageIndexFromPath(directory)
	require.NoError(t, err)
	manifest, err := index.IndexManifest()
	require.NoError(t, err)
	require.Len(t, manifest.Manifests, 1)
	image, err := index.Image(manifest.Manifests[0].Digest)
	require.NoError(t, err)
	return image
}

func TestUnpackedImageRuns(t *testing.T) {
	// The release's own flags would recompile every dependency.
	binaryPath := filepath.Join(t.TempDir(), "fccimport")
	_, err := captureOutput(exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-s -w -X main.version=v9.8.7", "-o", binaryPath, "../../cmd/fccimport"))
	require.NoError(t, err)
	binary, err := os.ReadFile(binaryPath)
	require.NoError(t, err)
	archiveBytes, err := createImageArchive(platform{"linux", runtime.GOARCH}, "v9.8.7", time.Unix(1e9, 0), binary)
	require.NoError(t, err)

	image := loadImage(t, archiveBytes)
	config, err := image.ConfigFile()
	require.NoError(t, err)
	assert.Equal(t, []string{"linux", runtime.GOARCH, "65532:65532"}, []string{config.OS, config.Architecture, config.Config.User})
	root, headersByName := unpackTar(t, mutate.Extract(image))
	command := exec.CommandContext(t.Context(), filepath.Join(root, config.Config.Entrypoint[0]), "--version")
	command.Env = config.Config.Env
	output, err := captureOutput(command)
	require.NoError(t, err)
	assert.Equal(t, "fccimport version v9.8.7", output)

	assert.Contains(t, config.Config.Env, "FCC_SPOOL_DIR=/var/lib/fccimport/spool")
	for name, expectedOwnerID := range map[string]int{"var/lib/fccimport/spool": 65532, "var/lib/fccimport/archive": 65532, "usr/local/bin/fccimport": 0} {
		require.Contains(t, headersByName, name)
		assert.Equal(t, expectedOwnerID, headersByName[name].Uid, name)
	}
	certificates, err := os.ReadFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))
	require.NoError(t, err)
	assert.True(t, x509.NewCertPool().AppendCertsFromPEM(certificates))
	assert.Greater(t, bytes.Count(certificates, []byte("BEGIN CERTIFICATE")), 50)

	t.Run("CronJob", func(t *testing.T) { checkCronJob(t, command.Path) })
}

func TestImageArchiveIsValidAndReproducible(t *testing.T) {
	var archives [2][]byte
	for index := range archives {
		var err error
		archives[index], err = createImageArchive(platform{"linux", "arm64"}, "v1", time.Unix(1e9, 0), []byte("code"))
		require.NoError(t, err)
	}
	assert.True(t, bytes.Equal(archives[0], archives[1]))
	require.NoError(t, validate.Image(loadImage(t, archives[0])))
}
