package archive_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

var latencyOnly = []model.Kind{model.Latency}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newText(text string) sql.NullString { return sql.NullString{String: text, Valid: true} }

// getDay returns a day of March 1999, which is before the clock of a synctest bubble.
func getDay(day int64) model.LocalTime {
	return must(model.ParseDay("1999-03-01")) + model.LocalTime(day-1)*model.Day
}

func newRow(id, day, latency int64) model.Row {
	return model.Row{ID: id, Campaign: model.NewNullInt64(1), Serial: "a", Start: getDay(day) + 12*model.Hour, LatencyMs: model.NewNullInt64(latency)}
}

// fixture is an installation whose source has the ids 1 to 10, each at noon on that day.
type fixture struct {
	archive.Config
	t         *testing.T
	live      *memstore.Source
	control   *memstore.Control
	target    *memstore.Target
	directory *archivestore.Archive
}

func runWithFixture(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, live: memstore.NewSource(), control: memstore.NewControl(), target: memstore.NewTarget()}
		for id := int64(1); id <= 10; id++ {
			f.live.PutRows(model.Latency, newRow(id, id, 20))
		}
		f.live.SetGroups(model.Latency, model.Groups{
			Groups:    []model.Group{{ID: 1, Name: newText("Study"), LocationID: model.NewNullInt64(7)}, {ID: 2, Name: newText("Unused")}},
			Durations: []model.GroupDuration{{GroupID: 1, Seconds: model.NewNullInt64(30)}},
			Schedules: []model.GroupSchedule{{GroupID: 1, Expression: newText("0 0 6 * * ?")}},
		})
		f.live.SetDevices([]model.CPE{{ID: 5, Serial: "a", ProductClass: model.NewNullInt64(3)}, {ID: 6, Serial: "unused"}},
			[]model.DeviceModel{{ProductClass: 3, Manufacturer: newText("Acme"), Name: newText("Hub")}, {ProductClass: 4}})
		f.Control = f.control
		f.Snapshots = f.control
		f.Target = f.target
		f.Zone = time.UTC
		f.SpoolDir = t.TempDir()
		f.connect(filepath.Join(t.TempDir(), "archive"), f.live)
		require.NoError(t, f.CreateIfNew(t.Context()))
		test(t, f)
	})
}

func (f *fixture) LoadHead() (model.ArchiveHead, error) { return f.directory.LoadHead() }

// connect sets the archive's directory and the live source, which may be nil.
func (f *fixture) connect(directory string, live *memstore.Source) {
	f.directory = archivestore.Open(directory)
	f.Archive = f.directory
	f.ArchiveAuditor = f
	checkOwner := func(ctx context.Context) error { return archive.CheckOwner(ctx, f.directory, f.Control) }
	f.Source = archivestore.NewSource(f.directory, nil, checkOwner)
	f.Records = nil
	if live != nil {
		f.Source = archivestore.NewSource(f.directory, live, checkOwner)
		f.Records = live
	}
}

func (f *fixture) runPass(request pipeline.Request) pipeline.Status {
	f.t.Helper()
	service := pipeline.NewService(f.Config.Config)
	defer service.Shutdown()
	request.Kinds = latencyOnly
	must(service.Start(f.t.Context(), request))
	for {
		time.Sleep(time.Second)
		if status := must(service.GetStatus(f.t.Context(), latencyOnly))[0]; status.State != model.Running {
			return status
		}
	}
}

func (f *fixture) importBefore(day int64) {
	f.t.Helper()
	require.NoError(f.t, new(f.runPass(pipeline.Request{Before: getDay(day)})).Err())
}

func (f *fixture) tryUpdate(options archive.Options) (*archive.Report, error) {
	time.Sleep(time.Second)
	options.Kinds = latencyOnly
	return archive.Update(f.t.Context(), f.Config, options)
}

func (f *fixture) update() *archive.KindReport {
	f.t.Helper()
	report, err := f.tryUpdate(archive.Options{})
	require.NoError(f.t, err)
	return report.Kinds[0]
}

// export returns the CSV lines of selection, with the header.
func (f *fixture) export(selection store.ResultSelection, bufferBytes int) []string {
	selection.Kind = model.Latency
	exporter := archive.Exporter{Kind: model.Latency, Parts: must(f.directory.ListResultParts(selection)), BufferBytes: bufferBytes}
	var text strings.Builder
	must(exporter.Write(f.t.Context(), &text))
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

// listArchived returns the archive's current rows as id:latency, in the order of time.
func (f *fixture) listArchived() string {
	var rows []string
	for _, line := range f.export(store.ResultSelection{}, 0)[1:] {
		fields := strings.Split(line, ",")
		rows = append(rows, fields[0]+":"+fields[6])
	}
	return strings.Join(rows, " ")
}
