// Command release builds the archives for every platform, and the container images, into dist/. Run it from the
// repository's root.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const outputDirectory = "dist"

type platform struct{ goos, goarch string }

var platforms = []platform{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}}

func main() {
	log.SetFlags(0)
	if err := buildRelease(context.Background()); err != nil {
		log.Fatal("release: ", err)
	}
}

func buildRelease(ctx context.Context) error {
	files, err := collectBundledFiles(os.DirFS("."))
	if err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	version, commitTime, err := describeCommit(ctx)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(outputDirectory); err != nil {
		return fmt.Errorf("remove output directory %s: %w", outputDirectory, err)
	}
	if err := os.Mkdir(outputDirectory, 0o750); err != nil {
		return fmt.Errorf("create output directory %s: %w", outputDirectory, err)
	}
	var checksums bytes.Buffer
	for _, target := range platforms {
		binary, err := buildBinary(ctx, target, version)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("fccimport_%s_%s_%s", version, target.goos, target.goarch)
		archive, err := createArchive(name, commitTime, append(files, file{"fccimport", 0o755, binary}))
		if err != nil {
			return err
		}
		artifacts := []file{{name: name + ".tar.gz", content: archive}}
		if target.goos == "linux" {
			image, err := createImageArchive(target, version, commitTime, binary)
			if err != nil {
				return err
			}
			artifacts = append(artifacts, file{name: name + ".oci.tar", content: image})
		}
		for _, artifact := range artifacts {
			if err := writeArtifact(artifact.name, artifact.content); err != nil {
				return err
			}
			fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(artifact.content), artifact.name)
		}
	}
	return writeArtifact("SHA256SUMS", checksums.Bytes())
}

// describeCommit returns the version and time of HEAD. Archives use the commit time, which makes builds reproducible.
func describeCommit(ctx context.Context) (version string, commitTime time.Time, err error) {
	version, err = captureOutput(exec.CommandContext(ctx, "git", "describe", "--tags", "--always", "--dirty"))
	if err != nil {
		return "", time.Time{}, err
	}
	date, err := captureOutput(exec.CommandContext(ctx, "git", "show", "--no-patch", "--format=%cI"))
	if err != nil {
		return "", time.Time{}, err
	}
	commitTime, err = time.Parse(time.RFC3339, date)
	return version, commitTime, err
}

func buildBinary(ctx context.Context, target platform, version string) ([]byte, error) {
	binary := filepath.Join(outputDirectory, "fccimport")
	command := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", binary, "./cmd/fccimport")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+target.goos, "GOARCH="+target.goarch)
	if _, err := captureOutput(command); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(binary)
	if err != nil {
		return nil, fmt.Errorf("read binary for %s/%s: %w", target.goos, target.goarch, err)
	}
	return content, os.Remove(binary)
}

func captureOutput(command *exec.Cmd) (string, error) {
	command.Stderr = os.Stderr
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", command, err)
	}
	return strings.TrimSpace(string(text)), nil
}

func writeArtifact(name string, content []byte) error {
	path := filepath.Join(outputDirectory, name)
	log.Println(path)
	return os.WriteFile(path, content, 0o644)
}
