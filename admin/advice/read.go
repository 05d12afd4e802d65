package advice

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
)

const otherSourceFix = "if FCC_SOURCE_URL or the views file has changed, restore it. Another ACS, or a table that was emptied and uses its ids again, " +
	"needs its own ClickHouse and control databases. "

func formatReadFix(code errcode.Code, values errcode.Values) string {
	switch code {
	case errcode.SourceChanged:
		return otherSourceFix + "If these are the same tests, corrected on purpose, accept that with " + formatExceptionCommand(values)
	case errcode.SourceUnrelated:
		return otherSourceFix + "If this is the same ACS, purged of the stored tests, record that with " + formatExceptionCommand(values)
	case errcode.IDsReused:
		return "to store the new tests, move them in the source to ids above the highest stored id. To exclude them, or if they are corrections, record that with " +
			formatExceptionCommand(values) + ". `fccimport verify` shows both sides"
	case errcode.RowsRenumbered:
		return "restore the old ids in the source. Or exclude the new ids, whose tests stay stored under the old ones, with " + formatExceptionCommand(values) +
			". Or import this source into new ClickHouse and control databases"
	case errcode.SpoolFailed:
		return fmt.Sprintf("set FCC_SPOOL_DIR to a writable directory with at least %s free, and start again", humanize.Bytes(uint64(values.Count)))
	case errcode.TimestampModeChanged:
		return fmt.Sprintf("unset FCC_SOURCE_TIMESTAMPS. If %s is the wrong mode, revert the import with `fccimport undo --all`", values.Name)
	case errcode.TimestampModeRequired:
		return "set FCC_SOURCE_TIMESTAMPS=instant if the column holds the true moment of each test, or FCC_SOURCE_TIMESTAMPS=local if the server shows the local time"
	case errcode.ThrottleUnavailable:
		return "check FCC_CONTROL_URL; `fccimport check` lists missing tables and grants"
	default:
		return ""
	}
}

// formatExceptionCommand lists the ids only if values has them all, and they are short.
func formatExceptionCommand(values errcode.Values) string {
	const maxLength = 200
	ids := idrange.FormatIDs(values.IDs)
	if int64(len(values.IDs)) != values.Count || len(ids) > maxLength {
		ids = "IDS"
	}
	return fmt.Sprintf("`fccimport exception add --kind %s --id=%s --reason TEXT`", strings.ToLower(values.Kind), ids)
}
