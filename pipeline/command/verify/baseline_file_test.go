package verify

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

func TestReadBaselineNamesMistakesInSavingTheFile(t *testing.T) {
	const report = "{\n  \"verifiedAt\": \"2026-01-02T03:04:05Z\", \"ok\": true, \"zone\": \"UTC\", \"kinds\": [{\"kind\": \"SPEED\", \"ok\": true}]\n}\n"
	for text, expected := range map[string]errcode.Code{
		"\uFEFF" + report: "",
		"time=2026-01-02T03:04:00Z level=INFO msg=verifying\n" + report: errcode.BaselineHasOtherText,
		`{"level":"INFO","msg":"verifying"}` + "\n" + report:            errcode.BaselineHasOtherText,
		report + "fccimport: a warning\n":                               errcode.BaselineHasOtherText,
		"\uFEFF<!DOCTYPE html>\n<title>verifiedAt</title>":              errcode.BaselineIsHTML,
		report[:len(report)-10]:                                         errcode.BaselineInvalid,
		"SPEED: exact\n":                                                errcode.BaselineInvalid,
		"\r\n":                                                          errcode.BaselineEmpty,
	} {
		_, err := ReadBaseline(strings.NewReader(text))
		assert.Equal(t, expected, errcode.Find(err).Code, "%s: %v", text, err)
	}
}
