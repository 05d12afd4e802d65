// Package dburl parses database URLs with unescaped credentials, and never includes a URL in an error.
package dburl

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
)

var (
	schemePattern = regexp.MustCompile(`^[a-z][a-z0-9+]{0,15}$`)
	// After "host:port/name?option=", an @ is ambiguous: it may be in the option's value or end the password.
	optionValuePattern = regexp.MustCompile(`(^[^@/:]+(:\d+)?(,[^@/]*)?|^\[[^@/]*|@[^@/]*)/[^/?]*\?[\w -]+=`)
)

// Parse parses scheme://user:password@host:port/name?options. The user and password may contain
// any character, literal or percent-encoded.
func Parse(text string) (*url.URL, error) {
	prefix, rest, found := strings.Cut(strings.TrimSpace(text), "://")
	prefix = strings.ToLower(prefix)
	if !found || !schemePattern.MatchString(prefix) {
		return nil, errors.New("the URL must have the form scheme://user:password@host:port/name")
	}
	var user *url.Userinfo
	if separatorIndex := strings.LastIndex(rest, "@"); separatorIndex >= 0 {
		if optionValuePattern.MatchString(rest[:separatorIndex]) {
			return nil, errors.New("the URL is ambiguous: write an @ in an option as %40, and a ? in the password as %3F")
		}
		name, password, _ := strings.Cut(rest[:separatorIndex], ":")
		user = url.UserPassword(unescapeOrKeep(name), unescapeOrKeep(password))
		rest = rest[separatorIndex+1:]
	}
	// With the scheme http, url.Parse would reject ClickHouse's list of hosts.
	parsedURL, err := url.Parse("db://" + rest)
	if err != nil || parsedURL.Hostname() == "" || parsedURL.Fragment != "" {
		return nil, errors.New("the URL has no valid host:port/name after user:password@")
	}
	if _, err := url.ParseQuery(parsedURL.RawQuery); err != nil {
		return nil, errors.New("the URL's options must have the form name=value&name=value, percent-encoded")
	}
	parsedURL.Scheme = prefix
	parsedURL.User = user
	return parsedURL, nil
}

// unescapeOrKeep percent-decodes text, or returns it unchanged if it has an invalid escape.
func unescapeOrKeep(text string) string {
	if decodedText, err := url.PathUnescape(text); err == nil {
		return decodedText
	}
	return text
}

// DatabaseName returns the schema, service or database in the path of u.
func DatabaseName(u *url.URL) string { return strings.Trim(u.Path, "/") }

// Address returns the host:port of u, with defaultPort if u has no port.
func Address(u *url.URL, defaultPort string) string {
	if u.Port() == "" {
		return net.JoinHostPort(u.Hostname(), defaultPort)
	}
	return u.Host
}
