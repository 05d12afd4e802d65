package safejson_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin/safejson"
)

func TestControlsAreEscapedAndValueIsPreserved(t *testing.T) {
	value := map[string]string{"key\u202e": "\x1b\x7f\u0080\u009b\u009f\u061c\u200e\u200f\u202a\u2066\u2069\\\u0085 Nörden <日本> 😀"}
	var output strings.Builder
	require.NoError(t, safejson.WriteIndented(&output, value))

	const expectedMember = `"key\u202e": "\u001b\u007f\u0080\u009b\u009f\u061c\u200e\u200f\u202a\u2066\u2069\\\u0085 Nörden <日本> 😀"`
	assert.Equal(t, []string{"{", "  " + expectedMember, "}", ""}, strings.Split(output.String(), "\n"))
	var decoded map[string]string
	require.NoError(t, json.Unmarshal([]byte(output.String()), &decoded))
	assert.Equal(t, value, decoded)
}
