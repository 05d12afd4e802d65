package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var condaPackages = map[Flavor]string{
	MySQL84: "mysql-server=8.4.2",
	MySQL9:  "mysql-server=9.6.0",
	MySQL80: "mysql-server=8.0.33",
	MySQL57: "mysql=5.7.20",
}

// mysqlProgram is an installed mysqld or mariadbd.
type mysqlProgram struct {
	path        string
	libraryPath string // directory of shared libraries that are not installed system-wide
	version     string // as --version prints it
}

func (p mysqlProgram) flavor() Flavor {
	switch version := p.version; {
	case strings.Contains(version, "MariaDB"):
		return MariaDB
	case strings.Contains(version, "Ver 5.7."):
		return MySQL57
	case strings.Contains(version, "Ver 8.0."):
		return MySQL80
	case strings.Contains(version, "Ver 9."):
		return MySQL9
	default:
		return MySQL84
	}
}

func (p mysqlProgram) baseDir() string {
	return filepath.Dir(filepath.Dir(p.path))
}

func (p mysqlProgram) buildCommand(ctx context.Context, args ...string) *exec.Cmd {
	commonArgs := []string{"--no-defaults", "--basedir=" + p.baseDir()}
	// conda-forge's 5.7 cannot locate its message files, and reports every error as unknown.
	if messages := filepath.Join(p.baseDir(), "share", "mysql"); fileExists(filepath.Join(messages, "english")) {
		commonArgs = append(commonArgs, "--lc-messages-dir="+messages)
	}
	if os.Geteuid() == 0 {
		commonArgs = append(commonArgs, "--user=root")
	}
	cmd := exec.CommandContext(ctx, p.path, append(commonArgs, args...)...)
	if p.libraryPath != "" {
		cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+p.libraryPath)
	}
	return cmd
}

func inspectMySQL(ctx context.Context, name, libraries string) (mysqlProgram, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return mysqlProgram{}, err
	}
	program := mysqlProgram{path: path, libraryPath: libraries}
	version, err := program.buildCommand(ctx, "--version").CombinedOutput()
	if err != nil {
		return mysqlProgram{}, fmt.Errorf("%s --version: %w\n%s", path, err, version)
	}
	program.version = string(version)
	return program, nil
}

// findMySQL finds the flavor requested by FCC_TEST_MYSQL on PATH, or installs it.
func findMySQL(ctx context.Context) (mysqlProgram, error) {
	requestedFlavor, err := getEnvChoice("FCC_TEST_MYSQL", MySQL84, MySQL9, MySQL80, MySQL57, MariaDB)
	if err != nil {
		return mysqlProgram{}, err
	}
	for _, name := range []string{"mysqld", "mariadbd"} {
		if program, err := inspectMySQL(ctx, name, ""); err == nil && program.flavor() == requestedFlavor {
			return program, nil
		}
	}
	return installMySQL(ctx, requestedFlavor)
}

func installMySQL(ctx context.Context, flavor Flavor) (mysqlProgram, error) {
	if flavor == MariaDB {
		return installMariaDB(ctx)
	}
	spec := condaPackages[flavor]
	dir, err := installOnce(ctx, strings.ReplaceAll(spec, "=", "-"), func(dir string) error {
		if !isOnPath("micromamba") {
			return fmt.Errorf("MySQL %s not found: put micromamba on PATH to download it, or set FCC_TEST_MYSQL to the installed flavor", flavor)
		}
		return runInDir(ctx, dir, "micromamba", "create", "--yes", "--quiet", "--prefix", filepath.Join(dir, "env"),
			"--override-channels", "--channel", "conda-forge", spec)
	})
	if err != nil {
		return mysqlProgram{}, err
	}
	return inspectMySQL(ctx, filepath.Join(dir, "env", "bin", "mysqld"), "")
}

// installMariaDB installs the distribution's version, the only one in its package archive.
func installMariaDB(ctx context.Context) (mysqlProgram, error) {
	dir, err := installOnce(ctx, "mariadb-server", func(dir string) error {
		if !isOnPath("apt-get") {
			return errors.New("put mariadbd on PATH")
		}
		return unpackDebian(ctx, dir, "mariadb-server-core", "libaio1", "liburing2", "libnuma1")
	})
	if err != nil {
		return mysqlProgram{}, err
	}
	libraries, err := filepath.Glob(filepath.Join(dir, "usr", "lib", "*-linux-*"))
	if err != nil {
		return mysqlProgram{}, err
	}
	return inspectMySQL(ctx, filepath.Join(dir, "usr", "sbin", "mariadbd"), strings.Join(libraries, ":"))
}
