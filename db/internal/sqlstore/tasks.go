package sqlstore

import (
	"encoding/json"

	"github.com/fccimport/fccimport/pipeline/model"
)

// EncodeTaskScope returns the value of the column task_scope.
func EncodeTaskScope(scope model.TaskScope) string {
	text, _ := json.Marshal(scope) //nolint:errchkjson // A TaskScope has only integers and a bool.
	return string(text)
}

// DecodeTaskScope reverses EncodeTaskScope. A damaged value does not fail the status: it decodes as every row.
func DecodeTaskScope(text string) (scope model.TaskScope) {
	if json.Unmarshal([]byte(text), &scope) != nil {
		return model.TaskScope{}
	}
	return scope
}
