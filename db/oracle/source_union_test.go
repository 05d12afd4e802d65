package oracle

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

func TestYearlyTablesAreReadThroughDraftView(t *testing.T) {
	s := newLegacySchema(t, legacy.Data{}.Tables()...)
	statements := []string{
		"CREATE TABLE ug_fcc_latency_result_2022 AS SELECT * FROM ug_fcc_latency_result", "CREATE UNIQUE INDEX id_2022 ON ug_fcc_latency_result_2022 (id)",
		"INSERT INTO ug_fcc_latency_result (id, start_date) SELECT 2, TIMESTAMP '2024-01-01 00:00:00' FROM dual UNION ALL SELECT 9, NULL FROM dual",
		"INSERT INTO ug_fcc_latency_result_2022 (id, start_date) SELECT 1, NULL FROM dual UNION ALL SELECT 3, TIMESTAMP '2022-01-01 00:00:00' FROM dual",
	}
	if s.readerName != "" {
		statements = append(statements, "GRANT SELECT ON ug_fcc_latency_result_2022 TO "+s.readerName)
	}
	s.alterTables(statements...)
	assert.Equal(t, []string{"UG_FCC_LATENCY_RESULT_2022"}, must(s.openSource().GetCoverage(t.Context(), model.Latency)).UnreadTables)

	source := s.openSourceWithViews(legacy.ConfirmGuesses(views.GenerateDraft(must(s.openSource().GetCatalog(t.Context())))))
	require.NoError(t, source.CheckTables(t.Context(), model.Latency))
	assert.Empty(t, must(source.GetCoverage(t.Context(), model.Latency)).UnreadTables)
	bounds, _, err := source.GetIDBounds(t.Context(), model.Latency)
	require.NoError(t, err)
	assert.Equal(t, idrange.Range{First: 1, Last: 9}, bounds)
	ranges := []idrange.Range{{First: 2, Last: 3}, {First: 5, Last: 8}}
	assert.Equal(t, idrange.Span{First: 2, Last: 3, Rows: 2}, must(source.CountRows(t.Context(), model.Latency, ranges, 5)))
	assert.Equal(t, [][]int64{{2}, {1}}, must(source.ListBranchIDs(t.Context(), model.Latency, []idrange.Range{idrange.All}, 1)))
	var ids []int64
	require.NoError(t, source.ReadRows(t.Context(), model.Latency, model.TimeConfig{}, ranges, model.AllRowsFilter, func(row *model.Row) error {
		ids = append(ids, row.ID)
		return nil
	}))
	assert.Equal(t, []int64{3, 2}, ids)
}

func TestASCIISourceNeedsClientCharset(t *testing.T) {
	for options, expected := range map[string]errcode.Code{
		"": errcode.SourceCharsetAmbiguous, "charset=US7ASCII": errcode.SourceCharsetAmbiguous, "charset=WE8MSWIN1252": "", "CLIENT%20CHARSET=AL32UTF8": "",
	} {
		dbEndpoint := must(parseEndpoint(must(url.Parse("oracle://reader:secret@127.0.0.1/service?" + options))))
		assert.Equal(t, expected, errcode.Find(checkCharset("US7ASCII", dbEndpoint.hasClientCharset)).Code, options)
		assert.NoError(t, checkCharset("WE8ISO8859P1", dbEndpoint.hasClientCharset))
	}
}
