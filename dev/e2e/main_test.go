package e2e

import (
	"context"
	"errors"
	"flag"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
)

var lab *rig.Lab

// registerCacheInputs registers the binary's sources and the server variables with the `go test` cache. The cache
// tracks only what a test accesses, and would otherwise reuse a stale result after either changes.
var registerCacheInputs = sync.OnceValue(func() error {
	for _, variable := range []string{"MYSQL", "CLICKHOUSE_PROTOCOL"} {
		os.Getenv("FCC_TEST_" + variable)
	}
	var errs []error
	for _, directory := range []string{"admin", "cmd", "db", "migrations", "pipeline", "sql"} {
		errs = append(errs, filepath.WalkDir("../../"+directory, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	return errors.Join(errs...)
})

func TestMain(m *testing.M) {
	// Most tests wait for a claim to expire, which uses no CPU, so parallelism can exceed the core count.
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	var err error
	lab, err = rig.StartLab(context.Background(), servers.MySQLOptions{})
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if err := lab.Stop(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}
