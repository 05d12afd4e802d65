package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/pipeline"
)

// setting is a flag and its FCC_* environment variable. All are read as strings, so that surrounding
// whitespace can be trimmed and every error names the variable.
type setting struct {
	name, usage, defaultValue string
	isSecret                  bool // may also be read from a file
	hasPassword               bool // a URL whose password may be a setting of its own
}

var (
	sourceURL = setting{
		name: "source-url", isSecret: true, hasPassword: true,
		usage: "the legacy database: mysql://user:password@host:port/schema or oracle://user:password@host:port/service",
	}
	controlURL    = setting{name: "control-url", isSecret: true, hasPassword: true, usage: "the control database, written like the source"}
	clickhouseURL = setting{name: "clickhouse-url", isSecret: true, hasPassword: true, usage: "clickhouse://user:password@host:port/database, or http://"}
	adminToken    = setting{name: "admin-token", isSecret: true, usage: "the API's bearer token"}

	sourceSchema     = setting{name: "source-schema", defaultValue: "FTACS", usage: "on Oracle, the schema that owns the source tables"}
	sourceTimezone   = setting{name: "source-timezone", usage: "the IANA zone of the source's clock, such as America/Chicago"}
	sourceViewsFile  = setting{name: "source-views-file", usage: "a SQL file of views, for a source whose schema differs"}
	sourceTimestamps = setting{name: "source-timestamps", usage: "how to read a column that holds an instant: instant, or local for what the server shows"}

	serverURL     = setting{name: "server-url", defaultValue: "http://127.0.0.1:8080", usage: "where the API is served"}
	listenAddress = setting{name: "listen", defaultValue: "127.0.0.1:8080", usage: "the API's host:port"}
	tlsCertFile   = setting{name: "tls-cert-file", usage: "serve HTTPS with this PEM certificate chain"}
	tlsKeyFile    = setting{name: "tls-key-file", usage: "the certificate's PEM key"}
	importEnabled = setting{name: "import-enabled", defaultValue: "true", usage: "false refuses the commands run, start, backfill and undo"}
	staleAfter    = setting{name: "stale-after", defaultValue: "5m", usage: "how long an unresponsive process keeps its claim on an import; at least 2s"}

	spoolDir      = setting{name: "spool-dir", usage: "the directory for rows that are read and not yet stored; by default the temporary one"}
	throttleQuery = setting{name: "throttle-query", usage: "a SELECT on the source; while it gives a number above 0, or fails, nothing is read"}

	retryTimeout     = setting{name: "retry-for", defaultValue: "2m", usage: "how long to retry lost connections and overload without progress"}
	batchRows        = setting{name: "batch-rows", defaultValue: strconv.Itoa(pipeline.DefaultBatchRows), usage: "maximum rows in one insert, from 1 to 1000000"}
	readerCount      = setting{name: "readers", defaultValue: strconv.Itoa(pipeline.DefaultReaders), usage: "maximum concurrent source queries, from 1 to 64"}
	maxRowsPerSecond = setting{name: "max-rows-per-second", defaultValue: "unlimited", usage: "maximum rows that the source examines a second"}
)

func (s setting) envName() string {
	return "FCC_" + strings.ToUpper(strings.ReplaceAll(s.name, "-", "_"))
}

func (s setting) fileSetting() setting {
	return setting{name: s.name + "-file", usage: "a file that holds " + s.envName()}
}

func (s setting) passwordSetting() setting {
	return setting{name: strings.TrimSuffix(s.name, "url") + "password", isSecret: true, usage: "the password, if " + s.envName() + " has none"}
}

// newSettingFlags returns the flags for settings, including the -file variant of each secret and the password of each URL.
func newSettingFlags(settings ...setting) []cli.Flag {
	var settingFlags []cli.Flag
	for _, s := range settings {
		settingFlags = append(settingFlags, &cli.StringFlag{
			Name: s.name, Usage: s.usage, Sources: cli.EnvVars(s.envName()), Local: true,
			// The help text shows the default value, never a value from the environment.
			DefaultText: s.defaultValue, HideDefault: s.defaultValue == "",
		})
		if s.isSecret {
			settingFlags = append(settingFlags, newSettingFlags(s.fileSetting())...)
		}
		if s.hasPassword {
			settingFlags = append(settingFlags, newSettingFlags(s.passwordSetting())...)
		}
	}
	return settingFlags
}

func (s setting) errorf(format string, args ...any) error {
	return usageErrorf("%s (--%s): %w", s.envName(), s.name, fmt.Errorf(format, args...))
}

// trimValue removes surrounding whitespace and the byte order mark that `$(cat file)` preserves.
func trimValue(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }

// getOptional returns the setting's trimmed value, or its default if that is empty.
func (s setting) getOptional(cmd *cli.Command) string {
	if text := trimValue(cmd.String(s.name)); text != "" {
		return text
	}
	return s.defaultValue
}

// isSet reports whether the setting or its -file variant is set.
func (s setting) isSet(cmd *cli.Command) bool {
	return trimValue(cmd.String(s.name)) != "" || s.isSecret && s.fileSetting().isSet(cmd)
}

func (s setting) getRequired(cmd *cli.Command) (string, error) {
	text := s.getOptional(cmd)
	if path := s.fileSetting().getOptional(cmd); s.isSecret && path != "" {
		if text != "" {
			return "", s.errorf("it is set, and so is %s; use one of them", s.fileSetting().envName())
		}
		content, err := readSecret(path)
		if err != nil {
			// The error omits the path, because the secret itself may have been passed as the path.
			return "", s.fileSetting().errorf("the file cannot be read: %v", cmp.Or(errors.Unwrap(err), err))
		}
		text = trimValue(content)
		if text == "" {
			return "", s.fileSetting().errorf("the file is empty")
		}
	}
	if text == "" {
		return "", s.errorf("this setting is required: %s", s.usage)
	}
	if s.hasPassword && s.passwordSetting().isSet(cmd) {
		return s.addPassword(cmd, text)
	}
	return text, nil
}

func (s setting) addPassword(cmd *cli.Command, rawURL string) (string, error) {
	password, err := s.passwordSetting().getRequired(cmd)
	if err != nil {
		return "", err
	}
	urlWithPassword, err := db.AddPassword(rawURL, password)
	if err != nil {
		return "", s.errorf("cannot add %s: %w", s.passwordSetting().envName(), err)
	}
	return urlWithPassword, nil
}

// readSecret reads the file at path, decoding the byte order mark or UTF-16 that Windows editors write.
func readSecret(path string) (string, error) {
	const maxBytes = 64 << 10
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // Read-only, so a close error loses no data.
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if len(content) > maxBytes {
		return "", errors.New("it is larger than 64 KB")
	}
	return string(content), err
}

func (s setting) parseInt(cmd *cli.Command, minValue, maxValue int) (int, error) {
	text := s.getOptional(cmd)
	n, err := strconv.Atoi(text)
	if err != nil || n < minValue || n > maxValue {
		return 0, s.errorf("%.40q is not an integer from %d to %d", text, minValue, maxValue)
	}
	return n, nil
}

func (s setting) parseDuration(cmd *cli.Command, minDuration time.Duration) (time.Duration, error) {
	text := s.getOptional(cmd)
	duration, err := time.ParseDuration(strings.ToLower(text))
	if err != nil || duration < minDuration {
		return 0, s.errorf("%.40q is not a duration such as 90s or 5m, of at least %s", text, minDuration)
	}
	return duration, nil
}

func (s setting) parseBool(cmd *cli.Command) (bool, error) {
	text := s.getOptional(cmd)
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, s.errorf("%.40q is neither true nor false", text)
	}
	return value, nil
}
