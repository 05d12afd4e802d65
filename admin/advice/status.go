package advice

import (
	"fmt"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

func formatStatusFix(code errcode.Code, values errcode.Values) string {
	resumeFix := fmt.Sprintf("resume it with `fccimport run` or `fccimport %s`", values.Name)
	switch code {
	case errcode.StateChanged:
		return "read the status again, and repeat the request if it is still intended"
	case errcode.ServerUnreachable:
		return "check FCC_SERVER_URL. With no server, `fccimport run` imports, and status and stop use FCC_CONTROL_URL if FCC_ADMIN_TOKEN is not set"
	case errcode.ServerUnrecognized:
		return "check FCC_SERVER_URL"
	case errcode.WatchDetached:
		return "`fccimport stop` stops the import, and `fccimport status --watch` shows it again"
	case errcode.KindNotClaimed:
		return fmt.Sprintf("repeat the command with --kind %s to see why", values.Kind)
	case errcode.WatchedPassFailed:
		return "fix the error in its status, and " + resumeFix
	case errcode.WatchedPassStale, errcode.WatchedPassInterrupted:
		return resumeFix
	default:
		return ""
	}
}
