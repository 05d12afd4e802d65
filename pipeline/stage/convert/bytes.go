package convert

import "math"

// HasBytesOverflow reports whether bytes overflowed the legacy server's signed 32-bit counter.
// kbps and millis are the test's speed and duration, or 0 if unknown.
func HasBytesOverflow(bytes, kbps, millis int64) bool {
	const modulus = 1 << 32
	switch {
	case bytes < 0 || bytes == math.MaxInt32:
		return true
	case bytes > math.MaxInt32 || kbps <= 0 || millis <= 0:
		return false
	case millis > 1<<40/kbps:
		// 10% of the expected count exceeds 2^32, so some number of wraparounds always matches.
		return true
	}
	// In units of 1/80 byte, 90% and 110% of the expected count are integers.
	low := 9 * kbps * millis
	high := 11 * kbps * millis
	unwrapped := 80 * (bytes + modulus)
	for unwrapped < low {
		unwrapped += 80 * modulus
	}
	return unwrapped <= high
}
