package resultrows

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDateParserRejectsOtherFormats(t *testing.T) {
	var parser DateParser
	for text, expected := range map[string]string{
		"2021-03-01": "2021-03-01 00:00:00.000", "2021-03-01 23:59:59": "2021-03-01 23:59:59.000",
		"2021-03-01 12:00:00.5": "2021-03-01 12:00:00.500", "2021-03-01 12:00:00.999999999": "2021-03-01 12:00:00.999",
	} {
		assert.Equal(t, expected, parser.Parse([]byte(text)).String())
	}
	for _, suffix := range []string{" 12:00", " 12:00:00+05:00", " 12:00:00.5Z", "T12:00:00", " 01:00:00 PM", " 24:00:00", " 12:60:00", "  1:00:00", " 12.00.00"} {
		assert.Zero(t, parser.Parse([]byte("2021-03-01"+suffix)), suffix)
	}
}
