package dburl

import (
	"crypto/x509"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"
)

var (
	variableNamePattern = regexp.MustCompile(`^([a-z0-9_]+|[A-Z0-9_]+)$`)
	// Other clients' option names for TLS and for secrets, which must not be sent as session variables.
	reservedNamePattern = regexp.MustCompile(`(?i)^(ssl|tls|usessl|secure$|pass(wo?r?d)?$|pwd$)`)
)

// IsSessionVariableName reports whether name is plausible as a session variable. Drivers send
// every unknown URL option to the server as one.
func IsSessionVariableName(name string) bool {
	return variableNamePattern.MatchString(name) && !reservedNamePattern.MatchString(name)
}

// ExtractRootCAs removes tls_ca from options and loads the PEM file at that path. Without the
// option it returns nil, which selects the system's root CAs.
func ExtractRootCAs(options url.Values) (*x509.CertPool, error) {
	path := options.Get("tls_ca")
	if !options.Has("tls_ca") {
		return nil, nil
	}
	options.Del("tls_ca")
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the URL option tls_ca: %w", err)
	}
	rootCAs := x509.NewCertPool()
	if !rootCAs.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("the URL option tls_ca: file %q contains no PEM certificate", path)
	}
	return rootCAs, nil
}

// IsLoopback reports whether the host of u is localhost or a loopback address.
func IsLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}
