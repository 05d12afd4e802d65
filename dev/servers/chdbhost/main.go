//go:build linux || darwin

// Command chdbhost runs ClickHouse's embedded build as if it were the
// `clickhouse local` program: chdbhost LIBRARY [ARGUMENT...].
//
// It is a separate process so that tests can kill it, and so that the
// library's signal handlers and threads stay out of the test binary.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/ebitengine/purego"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: chdbhost LIBRARY [ARGUMENT...]")
		os.Exit(2)
	}
	library, err := purego.Dlopen(os.Args[1], purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		fmt.Fprintln(os.Stderr, "chdbhost:", err)
		os.Exit(1)
	}
	var runCommandLine func(argc int32, argv **byte) uintptr
	var resultError func(result uintptr) string
	purego.RegisterLibFunc(&runCommandLine, library, "chdb_query_cmdline")
	purego.RegisterLibFunc(&resultError, library, "chdb_result_error")

	args := append([]string{"clickhouse"}, os.Args[2:]...)
	argv := make([]*byte, len(args)+1)
	for i, arg := range args {
		argv[i] = &append([]byte(arg), 0)[0]
	}
	result := runCommandLine(int32(len(args)), &argv[0])
	runtime.KeepAlive(argv)

	// The keep-alive query never terminates, so any return is a failure.
	fmt.Fprintln(os.Stderr, "chdbhost: ClickHouse exited:", resultError(result))
	os.Exit(1)
}
