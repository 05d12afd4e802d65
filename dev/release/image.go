package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	imageUserID     = 65532
	imageBinaryPath = "usr/local/bin/fccimport"
	imageDataPath   = "var/lib/fccimport"
)

// createImageArchive returns a tar archive of an OCI layout, with one image that runs binary as a non-root user.
func createImageArchive(target platform, version string, modTime time.Time, binary []byte) ([]byte, error) {
	image, err := buildImage(target, version, modTime, binary)
	if err != nil {
		return nil, fmt.Errorf("build image for %s: %w", target.goarch, err)
	}
	directory, err := os.MkdirTemp("", "fccimport-image-")
	if err != nil {
		return nil, fmt.Errorf("create layout directory: %w", err)
	}
	defer func() { _ = os.RemoveAll(directory) }() // It holds only temporary files.
	imageName := "localhost/fccimport:" + version  // containerd needs a fully qualified name.
	index := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{
		Add:      image,
		Platform: &v1.Platform{OS: target.goos, Architecture: target.goarch},
		// Podman and skopeo read the first name, and Docker and containerd the second.
		Annotations: map[string]string{"org.opencontainers.image.ref.name": imageName, "io.containerd.image.name": imageName},
	})
	if _, err := layout.Write(directory, index); err != nil {
		return nil, fmt.Errorf("write OCI layout: %w", err)
	}
	var entries []tarEntry
	err = fs.WalkDir(os.DirFS(directory), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(os.DirFS(directory), name)
		entries = append(entries, tarEntry{file: file{name, 0o644, content}})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read OCI layout: %w", err)
	}
	return createTar(modTime, entries)
}

func buildImage(target platform, version string, modTime time.Time, binary []byte) (v1.Image, error) {
	layerBytes, err := createTar(modTime, listImageEntries(binary))
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(layerBytes)), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: target.goos, Architecture: target.goarch, Created: v1.Time{Time: modTime}, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// A numeric user lets Kubernetes check runAsNonRoot.
			User: fmt.Sprintf("%d:%[1]d", imageUserID), Entrypoint: []string{"/" + imageBinaryPath}, WorkingDir: "/" + imageDataPath,
			Env:    []string{"PATH=/usr/local/bin", "FCC_SPOOL_DIR=/" + imageDataPath + "/spool"},
			Labels: map[string]string{"org.opencontainers.image.title": "fccimport", "org.opencontainers.image.version": version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(base, mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: modTime}}})
}

func listImageEntries(binary []byte) (entries []tarEntry) {
	for _, name := range []string{"etc/", "etc/ssl/", "etc/ssl/certs/", "usr/", "usr/local/", "usr/local/bin/", "var/", "var/lib/"} {
		entries = append(entries, tarEntry{name: name, mode: 0o755})
	}
	for _, name := range []string{"/", "/spool/", "/archive/"} {
		entries = append(entries, tarEntry{name: imageDataPath + name, mode: 0o750, ownerID: imageUserID})
	}
	return append(entries,
		tarEntry{name: "tmp/", mode: 0o1777},
		tarEntry{name: "etc/passwd", mode: 0o644, content: fmt.Appendf(nil, "fccimport:x:%d:%[1]d::/%s:/sbin/nologin\n", imageUserID, imageDataPath)},
		tarEntry{name: "etc/group", mode: 0o644, content: fmt.Appendf(nil, "fccimport:x:%d:\n", imageUserID)},
		tarEntry{name: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: encodeRootCertificates()},
		tarEntry{name: imageBinaryPath, mode: 0o755, content: binary})
}

// encodeRootCertificates returns Mozilla's roots as PEM. It omits those with a distrust date, which PEM cannot express.
func encodeRootCertificates() (encoded []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			encoded = append(encoded, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return encoded
}
