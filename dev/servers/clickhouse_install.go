package servers

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

const chdbVersion = "26.7.3-stable.1"

var chdbPackages = map[string]string{
	"linux/amd64":  "@chdb/lib-linux-x64-gnu",
	"linux/arm64":  "@chdb/lib-linux-arm64-gnu",
	"darwin/amd64": "@chdb/lib-darwin-x64",
	"darwin/arm64": "@chdb/lib-darwin-arm64",
}

//go:embed chdbhost/main.go
var chdbHostSource string

// installChdb returns the command that runs ClickHouse's embedded build.
func installChdb(ctx context.Context) ([]string, error) {
	libraryDir, err := installOnce(ctx, "chdb-"+chdbVersion, func(dir string) error { return fetchChdb(ctx, dir) })
	if err != nil {
		return nil, err
	}
	libraries, err := filepath.Glob(filepath.Join(libraryDir, "package", "libchdb.*"))
	if err != nil || len(libraries) == 0 {
		return nil, fmt.Errorf("libchdb not found in %s: delete the directory and retry", libraryDir)
	}
	hostDir, err := installOnce(ctx, "chdbhost-"+shortHash(chdbHostSource), func(dir string) error {
		return runInDir(ctx, moduleDir(), "go", "build", "-buildvcs=false", "-o", dir, "github.com/fccimport/fccimport/dev/servers/chdbhost")
	})
	if err != nil {
		return nil, err
	}
	return []string{filepath.Join(hostDir, "chdbhost"), libraries[0]}, nil
}

func fetchChdb(ctx context.Context, dir string) error {
	name, supported := chdbPackages[runtime.GOOS+"/"+runtime.GOARCH]
	if !supported {
		return fmt.Errorf("no chdb package for %s/%s: put clickhouse on PATH", runtime.GOOS, runtime.GOARCH)
	}
	if !isOnPath("npm") {
		return errors.New("clickhouse not found: put npm on PATH to download it, or put clickhouse on PATH")
	}
	// Unlike npm install, npm pack runs none of the package's scripts.
	if err := runInDir(ctx, dir, "npm", "pack", "--loglevel=error", name+"@"+chdbVersion); err != nil {
		return err
	}
	archives, err := filepath.Glob(filepath.Join(dir, "*.tgz"))
	if err != nil || len(archives) != 1 {
		return fmt.Errorf("expected 1 archive in %s after npm pack, found %d", dir, len(archives))
	}
	if err := runInDir(ctx, dir, "tar", "-xzf", archives[0]); err != nil {
		return err
	}
	return os.Remove(archives[0])
}

// moduleDir returns this file's directory, or "" (the working directory) under -trimpath.
func moduleDir() string {
	if _, file, _, ok := runtime.Caller(0); ok && fileExists(file) {
		return filepath.Dir(file)
	}
	return ""
}
