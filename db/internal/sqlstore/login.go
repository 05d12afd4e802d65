package sqlstore

import (
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
)

// GetOSLogin returns this process's account and host, for the audit columns.
var GetOSLogin = sync.OnceValue(func() string {
	host, _ := os.Hostname() // On error, the account alone is sufficient.
	return formatOSLogin(os.Getuid(), host, os.Getenv("SUDO_USER"))
})

// formatOSLogin resolves userID itself, because user.Current can fall back to $USER, which anyone can set.
// sudoUser is such a variable too, so it is only appended.
func formatOSLogin(userID int, host, sudoUser string) string {
	const maxLoginRunes = 255
	login := "uid " + strconv.Itoa(userID)
	if account, err := user.LookupId(strconv.Itoa(userID)); err == nil {
		login = account.Username
	}
	login = strings.TrimSuffix(login+"@"+host, "@")
	if sudoUser != "" {
		login += " (sudo by " + sudoUser + ")"
	}
	runes := []rune(login) // The conversion also replaces invalid UTF-8.
	return string(runes[:min(len(runes), maxLoginRunes)])
}
