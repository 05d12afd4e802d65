package verify

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Size limit of a baseline file: about the size of a report on 5,000 campaigns over ten years.
const maxBaselineBytes = 256 << 20

// Baseline is an earlier report that has passed.
type Baseline struct {
	BaselineID
	Zone  *time.Location
	kinds map[model.Kind]*baselineKind
}

// BaselineID identifies the report that was used as a baseline.
type BaselineID struct {
	VerifiedAt time.Time `json:"verifiedAt"`
	SHA256     string    `json:"sha256"` // of the report file
}

// baselineKind is the baseline's selection and monthly digests for one kind.
type baselineKind struct {
	from, before model.LocalTime
	campaign     *int64
	months       map[monthKey]Month
	maxID        sql.NullInt64 // null in a report of an earlier version

	// What the baseline excused, which every report that relies on it repeats.
	acceptedIDs    []idrange.Range
	acceptedMonths []MonthID
	absentRows     int64 // lost permanently, or deleted as only copies
}

// ReadBaseline parses a JSON report written by this or any earlier version.
func ReadBaseline(file io.Reader) (*Baseline, error) {
	text, err := io.ReadAll(io.LimitReader(file, maxBaselineBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxBaselineBytes {
		return nil, errcode.BaselineTooLarge.Errorf(errcode.Values{}, "the baseline report is larger than %d MiB", maxBaselineBytes>>20)
	}
	document, err := decodeDocument(text)
	if err != nil {
		return nil, err
	}
	baseline := &Baseline{BaselineID: BaselineID{document.VerifiedAt, fmt.Sprintf("%x", sha256.Sum256(text))}, kinds: map[model.Kind]*baselineKind{}}
	baseline.Zone, err = model.LoadZone(document.Zone)
	if err != nil {
		return nil, newInvalidReportError(err)
	}
	for _, report := range document.Kinds {
		switch {
		case report == nil || report.Kind != model.Speed && report.Kind != model.Latency || baseline.kinds[report.Kind] != nil:
			return nil, newInvalidReportError(errors.New("it has an unknown kind, or one twice"))
		case !document.OK || !report.OK || report.hasFindings():
			return nil, errcode.BaselineFailed.Errorf(errcode.Values{}, "the baseline report did not pass, so it proves nothing")
		case len(report.Passes) > 0:
			return nil, errcode.BaselinePartial.Errorf(errcode.Values{}, "the baseline report covers only the passes %v", report.Passes)
		}
		baseline.kinds[report.Kind], err = parseBaselineKind(report, baseline.Zone)
		if err != nil {
			return nil, newInvalidReportError(err)
		}
	}
	return baseline, nil
}

// decodeDocument decodes a report file. Its errors name the usual mistakes in saving or choosing that file.
func decodeDocument(raw []byte) (document Document, err error) {
	// Windows redirects output with a byte order mark, and often as UTF-16.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return document, newInvalidReportError(err)
	}
	text = bytes.TrimSpace(text)
	decoder := json.NewDecoder(bytes.NewReader(text))
	err = decoder.Decode(&document)
	hasOtherText := err == nil && decoder.More() || !bytes.HasPrefix(text, []byte("{"))
	switch {
	case len(text) == 0:
		return document, errcode.BaselineEmpty.Errorf(errcode.Values{}, "the baseline report is empty")
	case text[0] == '<':
		return document, errcode.BaselineIsHTML.Errorf(errcode.Values{}, "the file is an HTML page, and a baseline report is JSON")
	case hasOtherText && bytes.Contains(text, []byte(`"verifiedAt"`)):
		return document, errcode.BaselineHasOtherText.Errorf(errcode.Values{}, "the file has other text beside the report, such as log lines that 2>&1 redirected")
	case err != nil:
		return document, newInvalidReportError(err)
	case document.VerifiedAt.IsZero() || len(document.Kinds) == 0:
		return document, newInvalidReportError(errors.New("it has no verifiedAt or no kinds"))
	}
	return document, nil
}

func newInvalidReportError(err error) error {
	return errcode.BaselineInvalid.Errorf(errcode.Values{}, "the file is not a verification report: %w", err)
}

func parseBaselineKind(report *Report, zone *time.Location) (*baselineKind, error) {
	// Each bound is local midnight, or the start of the day if a zone transition skips midnight.
	toLocalDay := func(t *time.Time, fallback model.LocalTime) model.LocalTime {
		if t == nil {
			return fallback
		}
		return model.NewLocalTime(t.In(zone)).Truncate(model.Day)
	}
	b := &baselineKind{
		from: toLocalDay(report.From, 0), before: min(toLocalDay(report.Before, model.MaxLocalTime), toLocalDay(report.Watermark, 0)),
		campaign: report.Campaign, months: map[monthKey]Month{}, acceptedMonths: report.AcceptedMonths,
		absentRows: report.CountExcused(LostPermanently) + report.CountExcused(DeletedByUndo),
	}
	if report.MaxID != nil {
		b.maxID = model.NewNullInt64(*report.MaxID)
	}
	// Earlier versions list the accepted ids only as ranges.
	for _, ids := range report.Accepted.Ranges {
		b.acceptedIDs = append(b.acceptedIDs, idrange.Range{First: ids[0], Last: ids[1]})
	}
	for _, m := range report.Months {
		start, err := time.Parse(monthLayout, m.Month)
		hash, hashErr := hex.DecodeString(m.StoredDigest)
		key := monthKey{m.Campaign, model.NewLocalTime(start)}
		if _, isDuplicate := b.months[key]; err != nil || hashErr != nil || len(hash) != sha256.Size || m.StoredRows < 0 || isDuplicate {
			return nil, fmt.Errorf("the month %.20q of campaign %d is damaged", m.Month, m.Campaign)
		}
		if m.StoredRows > 0 {
			b.months[key] = Month{StoredRows: m.StoredRows, StoredDigest: hex.EncodeToString(hash)}
		}
		for _, id := range m.AcceptedIDs {
			b.acceptedIDs = append(b.acceptedIDs, idrange.Range{First: id, Last: id})
		}
	}
	b.acceptedIDs = idrange.Union(b.acceptedIDs)
	return b, nil
}

// isCreatedAfter reports whether the baseline was created after t. VerifiedAt is truncated to seconds.
func (b *Baseline) isCreatedAfter(t time.Time) bool { return t.Before(b.VerifiedAt.Add(time.Second)) }

// getKind returns the baseline of kind, which covers no row if b is nil or lacks the kind.
func (b *Baseline) getKind(kind model.Kind) *baselineKind {
	if b == nil || b.kinds[kind] == nil {
		return new(baselineKind)
	}
	return b.kinds[kind]
}

// coversRow reports whether campaign and start are within the baseline's selection.
func (k *baselineKind) coversRow(campaign int64, start model.LocalTime) bool {
	return k.from <= start && start < k.before && (k.campaign == nil || *k.campaign == campaign)
}
