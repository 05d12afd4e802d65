package admin

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Pagination limits of all list endpoints.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
	maxOffset    = math.MaxInt32
)

// MaxSearchLength is the maximum length of a campaign search string, in characters.
const MaxSearchLength = 200

// queryParser parses a request's query parameters and collects validation errors.
type queryParser struct {
	c                *gin.Context
	values           url.Values
	knownNames       []string
	validationErrors []string
	firstInvalidName string
}

func newQueryParser(c *gin.Context) *queryParser {
	// Gin's parser silently drops malformed pairs.
	values, err := url.ParseQuery(c.Request.URL.RawQuery)
	q := &queryParser{c: c, values: values}
	if err != nil {
		q.addErrorf("query", "the query cannot be parsed: %v", err)
	}
	return q
}

func (q *queryParser) addErrorf(name, format string, args ...any) {
	q.firstInvalidName = cmp.Or(q.firstInvalidName, name)
	q.validationErrors = append(q.validationErrors, fmt.Sprintf(format, args...))
}

// validateParams responds with 400 and returns false if any parameter parsed so far is invalid.
func (q *queryParser) validateParams() bool {
	if len(q.validationErrors) > 0 {
		err := errcode.ParameterInvalid.Errorf(errcode.Values{Name: q.firstInvalidName}, "%s", strings.Join(q.validationErrors, "; "))
		writeError(q.c, http.StatusBadRequest, err)
	}
	return len(q.validationErrors) == 0
}

// validateStrict is validateParams that also rejects unknown parameters and a request body. Only an
// administrator can undo a start, so a misspelled parameter, or one in the body, must not be ignored.
func (q *queryParser) validateStrict() bool {
	for _, name := range slices.Sorted(maps.Keys(q.values)) {
		if !slices.Contains(q.knownNames, name) {
			q.addErrorf("query", "%.40q is not a parameter of this call, which takes %s", name, strings.Join(q.knownNames, ", "))
			break
		}
	}
	const maxEmptyBodyBytes = 64
	body, err := io.ReadAll(http.MaxBytesReader(q.c.Writer, q.c.Request.Body, maxEmptyBodyBytes))
	if text := strings.TrimSpace(string(body)); err != nil || text != "" && text != "{}" {
		q.addErrorf("body", "this call takes no body; put its parameters in the query")
	}
	return q.validateParams()
}

func (q *queryParser) getString(name string) (string, bool) {
	q.knownNames = append(q.knownNames, name)
	if count := len(q.values[name]); count > 1 {
		q.addErrorf(name, "%s is given %d times", name, count)
		return "", false
	}
	return strings.TrimSpace(q.values.Get(name)), q.values.Has(name)
}

func (q *queryParser) parseKinds() []model.Kind {
	text, _ := q.getString("kind")
	kinds, err := model.ParseKinds(text)
	if err != nil {
		q.addErrorf("kind", "%v", err)
	}
	return kinds
}

func (q *queryParser) parseDay(name string) model.LocalTime {
	text, isPresent := q.getString(name)
	if !isPresent {
		return 0
	}
	day, err := model.ParseDay(text)
	if err != nil {
		q.addErrorf(name, "%s: %v", name, err)
	}
	return day
}

func (q *queryParser) parseBool(name string) bool {
	value := q.parseOptionalBool(name)
	return value != nil && *value
}

func (q *queryParser) parseOptionalBool(name string) *bool {
	text, isPresent := q.getString(name)
	value := strings.EqualFold(text, "true")
	if isPresent && !value && !strings.EqualFold(text, "false") {
		q.addErrorf(name, "%s must be true or false, not %.40q", name, text)
	}
	return model.PointerIf(value, isPresent)
}

func (q *queryParser) parseRate(name string) *Rate {
	text, isPresent := q.getString(name)
	if !isPresent {
		return nil
	}
	rate, err := ParseRate(text)
	if err != nil {
		q.addErrorf(name, "%s: %v", name, err)
	}
	return &rate
}

func (q *queryParser) parseSearch(name string) string {
	text, _ := q.getString(name)
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) || utf8.RuneCountInString(text) > MaxSearchLength {
		q.addErrorf(name, "%s must be UTF-8 text of at most %d characters", name, MaxSearchLength)
	}
	return text
}

func (q *queryParser) parseInt(name string, defaultValue, minValue, maxValue int64) int64 {
	text, isPresent := q.getString(name)
	if !isPresent {
		return defaultValue
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < minValue || value > maxValue {
		q.addErrorf(name, "%s must be an integer from %d to %d, got %.40q", name, minValue, maxValue, text)
	}
	return value
}

// parsePrecondition parses an optional value that a single kind's import state is expected to have.
func (q *queryParser) parsePrecondition(name string, kinds []model.Kind) *int64 {
	value := q.parseInt(name, 0, 0, math.MaxInt64)
	if q.values.Has(name) && len(kinds) != 1 {
		q.addErrorf(name, "%s requires kind", name)
	}
	return model.PointerIf(value, q.values.Has(name))
}

func (q *queryParser) parsePage() store.Page {
	return store.Page{Limit: q.parseInt("limit", DefaultLimit, 1, MaxLimit), Offset: q.parseInt("offset", 0, 0, maxOffset)}
}
