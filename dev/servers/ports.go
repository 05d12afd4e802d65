package servers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"
)

// Ports come from below the ephemeral range, so that no outgoing connection
// binds one while its server is starting or has been killed.
const (
	minPort   = 15000
	portCount = 15000
)

// reservations references the file locks, so that garbage collection does not release them before exit.
var reservations sync.Map

// reservePort finds a free loopback port, and locks it against other processes that share the cache.
func reservePort() (int, error) {
	cache, err := cacheDir()
	if err != nil {
		return 0, err
	}
	locks := filepath.Join(cache, "ports")
	if err := os.MkdirAll(locks, 0o755); err != nil {
		return 0, err
	}
	for range 100 {
		port := minPort + rand.IntN(portCount)
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", formatLoopbackAddr(port))
		if err != nil {
			continue
		}
		lock := flock.New(filepath.Join(locks, strconv.Itoa(port)))
		locked, err := lock.TryLock()
		if err := errors.Join(err, listener.Close()); err != nil {
			return 0, fmt.Errorf("reserve port %d: %w", port, err)
		}
		if locked {
			reservations.Store(port, lock)
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free loopback port found in %d-%d", minPort, minPort+portCount-1)
}

func formatLoopbackAddr(port int) string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
}
