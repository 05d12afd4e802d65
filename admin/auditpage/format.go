package auditpage

import (
	"html/template"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/model"
)

func formatRowCount(count int64) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), "row", "")
}

func formatExcuse(excuse verify.Excuse) string {
	return humanize.Comma(excuse.Count) + " " + strings.ReplaceAll(excuse.Text, "(s)", english.PluralWord(int(excuse.Count), "", "s"))
}

func formatUTC(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}

func formatDay(localTime model.LocalTime) string {
	if localTime == 0 {
		return ""
	}
	return localTime.Time().Format(time.DateOnly)
}

func formatTitle(kind model.Kind) string { return string(kind[:1]) + strings.ToLower(string(kind[1:])) }

func formatSentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return sanitizeText(string(unicode.ToUpper(first))+text[size:]) + "."
}

// abbreviateText bounds a list of any length, so that the summary fits on the first page.
func abbreviateText(text string) string {
	const maxRunes = 240
	if runes := []rune(text); len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "… (section 2 has the rest)"
	}
	return text
}

// sanitizeText replaces non-graphic characters, so that database text cannot hide or reorder adjacent text.
func sanitizeText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// sqlTokenPattern matches text up to the next white space or comma that is outside quotes.
var sqlTokenPattern = regexp.MustCompile("(?:'[^']*'|\"[^\"]*\"|`[^`]*`|[^\\s,])+,?")

// formatSQL marks up statement so that it wraps only between tokens. A line break inside a literal would change its value.
func formatSQL(statement string) template.HTML {
	return template.HTML(sqlTokenPattern.ReplaceAllStringFunc(sanitizeText(statement), func(token string) string {
		return "<span>" + template.HTMLEscapeString(token) + "</span><wbr>"
	}))
}
