-- What the auditor's page prints. The source's statement suits MySQL and Oracle alike.

{{define "source" -}}
SELECT r.ug_id, EXTRACT(YEAR FROM r.start_date) AS start_year,
  EXTRACT(MONTH FROM r.start_date) AS start_month, COUNT(*) AS source_rows
FROM {{.Kind.SourceTable}} r
WHERE r.start_date >= TIMESTAMP '{{.Since}} 00:00:00'
  AND r.start_date < TIMESTAMP '{{.Until}} 00:00:00'
{{- with .Campaign}}
  AND r.ug_id = {{.}}
{{- end}}
{{- range .LeftOut}}
  AND r.id NOT BETWEEN {{.First}} AND {{.Last}}
{{- end}}
GROUP BY r.ug_id, EXTRACT(YEAR FROM r.start_date), EXTRACT(MONTH FROM r.start_date)
ORDER BY 1, 2, 3;
{{- end}}

{{define "target" -}}
WITH addSeconds(started_at, utc_offset) AS start_date
SELECT test_id, toYear(start_date) AS start_year,
  toMonth(start_date) AS start_month, count() AS stored_rows
FROM {{.Kind.TargetTable}}
WHERE source = 'LEGACY_ETL'
  AND start_date >= '{{.Since}} 00:00:00'
  AND start_date < '{{.Until}} 00:00:00'
{{- if .Campaign}}
  AND test_id = {{.TestID}}
{{- end}}
{{- with .Passes}}
  AND pass_id IN ({{range $index, $id := .}}{{if $index}}, {{end}}{{$id}}{{end}})
{{- end}}
GROUP BY test_id, start_year, start_month
ORDER BY test_id, start_year, start_month;
{{- end}}
