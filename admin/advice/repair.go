package advice

import (
	"fmt"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

func formatUndoFix(code errcode.Code, values errcode.Values) string {
	command := fmt.Sprintf("fccimport undo --kind %s --from-pass %d", values.Kind, values.PassID)
	confirmation := fmt.Sprintf("An undo destroys them only with --delete-only-copies %d", values.Count)
	switch code {
	case errcode.OnlyCopies:
		return "check FCC_SOURCE_URL. To keep them, begin at a later pass, or accept the differences with `fccimport exception add`. " + confirmation
	case errcode.OnlyCopiesOnResume:
		return "check FCC_SOURCE_URL. To keep them, end the interrupted undo with `fccimport undo --cancel`. " + confirmation
	case errcode.UndoRowsLost:
		return "if FCC_CLICKHOUSE_URL and FCC_CONTROL_URL are right, add --accept-loss to record the loss with the undo"
	case errcode.UndoPassUnknown:
		return fmt.Sprintf("`fccimport undo --kind %s` lists the passes", values.Kind)
	case errcode.UndoPassUndone, errcode.UndoRangeIncomplete:
		return fmt.Sprintf("use `%s`", command)
	case errcode.UndoPreempted:
		return "pause the schedule of `fccimport run`, and repeat the command"
	case errcode.UndoGrantMissing:
		return "undo needs an administrator's URLs, with DELETE on fcc_test, fcc_activation and fcc_test_device, and ALTER DELETE on " + values.Name
	case errcode.UndoDeletionRunning:
		return fmt.Sprintf("find it in system.mutations, end it with `KILL MUTATION WHERE table = '%s' AND mutation_id = '...'`, and cancel again", values.Name)
	case errcode.UndoIrreversible:
		return fmt.Sprintf("finish it with `%s --yes --reason TEXT`, or restore a backup of the control database from before the undo", command)
	default:
		return ""
	}
}

func formatExceptionFix(code errcode.Code, values errcode.Values) string {
	switch code {
	case errcode.ExceptionIDUnknown:
		return "check --kind and --id"
	case errcode.ExceptionNoDifference:
		return "omit those ids from --id; `fccimport verify` lists the rows that differ"
	case errcode.ExceptionNotFound:
		return "`fccimport exception list` shows the result ids"
	case errcode.ExceptionBatchPending:
		return fmt.Sprintf("`fccimport run --kind %s` recovers the batch, even if the pass then fails", values.Kind)
	case errcode.ExceptionPreempted:
		return "`fccimport exception list` shows what was changed; repeat the command once the other has ended"
	default:
		return ""
	}
}
