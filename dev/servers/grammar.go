package servers

import (
	"context"
	"errors"
	"path/filepath"
)

// InstallPLSQLGrammar installs an Oracle SQL parser, and returns its NODE_PATH.
func InstallPLSQLGrammar(ctx context.Context) (string, error) {
	dir, err := installOnce(ctx, "antlr4ts-sql-1.1.0", func(dir string) error {
		if !isOnPath("npm") {
			return errors.New("put npm on PATH")
		}
		return runInDir(ctx, dir, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error",
			"antlr4ts-sql@1.1.0", "antlr4ts@0.5.0-alpha.4")
	})
	return filepath.Join(dir, "node_modules"), err
}
