package db

import (
	"errors"
	"net/url"

	"github.com/fccimport/fccimport/db/internal/dburl"
)

// AddPassword returns rawURL with password, which is taken literally. rawURL must have a user and no password.
func AddPassword(rawURL, password string) (string, error) {
	u, err := dburl.Parse(rawURL)
	if err != nil {
		return "", err
	}
	if u.User.Username() == "" {
		return "", errors.New("the URL has no user; write it as scheme://user@host:port/name")
	}
	if existingPassword, _ := u.User.Password(); existingPassword != "" {
		return "", errors.New("the URL has a password too; remove one of them")
	}
	u.User = url.UserPassword(u.User.Username(), password)
	return u.String(), nil
}
