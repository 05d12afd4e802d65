package servers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

func cacheDir() (string, error) {
	if dir := os.Getenv("FCC_DEV_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("set FCC_DEV_CACHE: %w", err)
	}
	return filepath.Join(dir, "fccimport"), nil
}

// installOnce returns the cache subdirectory name, and calls install to populate it unless a process
// already has. There is no staging directory because conda environments cannot be moved.
func installOnce(ctx context.Context, name string, install func(dir string) error) (string, error) {
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	dir := filepath.Join(cache, name)
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for the installation of %s: %w", name, err)
	}
	defer func() { _ = lock.Close() }() // Process exit also releases the lock.

	marker := filepath.Join(dir, ".installed")
	if fileExists(marker) {
		return dir, nil
	}
	slog.Info("installing on first use", "directory", dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	if err := install(dir); err != nil {
		return "", fmt.Errorf("install %s: %w", name, err)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

// unpackDebian fetches packages and unpacks them under dir, which needs no root and starts no service.
func unpackDebian(ctx context.Context, dir string, packages ...string) error {
	if err := runInDir(ctx, dir, "apt-get", append([]string{"download"}, packages...)...); err != nil {
		return err
	}
	archives, err := filepath.Glob(filepath.Join(dir, "*.deb"))
	if err != nil {
		return err
	}
	for _, archive := range archives {
		if err := runInDir(ctx, dir, "dpkg-deb", "--extract", archive, dir); err != nil {
			return err
		}
		if err := os.Remove(archive); err != nil {
			return err
		}
	}
	return nil
}

func runInDir(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	return runCommand(cmd)
}

func runCommand(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, truncateToTail(output))
	}
	return nil
}

func isOnPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func shortHash(text string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))
}
