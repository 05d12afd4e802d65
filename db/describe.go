package db

import (
	"strings"

	"github.com/fccimport/fccimport/db/internal/dburl"
)

// DescribeURL returns the scheme, host and database of rawURL, without credentials and options.
func DescribeURL(rawURL string) (string, error) {
	u, err := dburl.Parse(rawURL)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(u.Scheme+"://"+u.Host+"/"+dburl.DatabaseName(u), "/"), nil
}
