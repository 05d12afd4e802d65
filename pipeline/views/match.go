package views

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// nameSynonyms maps an expected table or column name to comma-separated synonyms, best match first.
var nameSynonyms = map[string]string{
	"update_group":          "campaign,group",
	"ug_task":               "task",
	"ug_fcc":                "duration,test config,test setting",
	"ug_reactivate":         "schedule,reactivation,cron",
	"product_class_group":   "manufacturer,vendor,model group",
	"product_class":         "model",
	"cpe":                   "device,router,modem",
	"ug_fcc_speed_result":   "speed,throughput,bandwidth",
	"ug_fcc_latency_result": "latency,ping,rtt",

	"name":              "title,label",
	"location_id":       "location,domain,region",
	"ug_id":             "update group,campaign,group",
	"task_type":         "type,kind",
	"ug_task_id":        "task",
	"duration":          "seconds,length",
	"expression":        "cron,schedule",
	"manufacturer_name": "manufacturer,vendor,maker",
	"group_id":          "group,manufacturer,vendor",
	"serial":            "sn,device,cpe",
	"product_class_id":  "product class,model",
	"start_date":        "start,begin,began,tested,measured,created,time,timestamp,date",
	"end_date":          "end,finish,stop,complete",
	"target":            "host,server,url,destination",
	"status":            "state,outcome,result",
	"type":              "direction,dir",
	"speed":             "kbps,throughput,mbps,bps,rate,per second",
	"bytes":             "octets,size",
	"tier":              "plan,package",
	"latency":           "rtt,ping,response,delay",
	"packets_sent":      "sent,tx",
	"packets_received":  "received,recv,rx,success",
}

var nameWordPattern = regexp.MustCompile(`\p{Lu}+\p{Ll}*|\p{Ll}+|\pN+`)

// normalizeWords normalizes both startDate and START_DATE to " start date", with a space before each word.
func normalizeWords(name string) string {
	return " " + strings.ToLower(strings.Join(nameWordPattern.FindAllString(name, -1), " "))
}

// isSameName is true if only letter case and underscores differ.
func isSameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

// scoreSimilarity scores the similarity of name to expected, from 0 (unrelated) to 100.
func scoreSimilarity(expected, name string) int {
	if isSameName(expected, name) {
		return 100
	}
	for rank, synonym := range strings.Split(expected+","+nameSynonyms[expected], ",") {
		if synonym != "" && strings.Contains(normalizeWords(name), normalizeWords(synonym)) {
			return 50 - rank
		}
	}
	return 0
}

// matchBest greedily matches each expected item to the highest-scoring unused item in actual. It omits an
// expected item whose scores are all 0.
func matchBest[E, T any](expected []E, actual []T, score func(E, T) int) map[int]T {
	type candidate struct{ expected, actual, score int }
	var candidates []candidate
	for i, e := range expected {
		for j, f := range actual {
			if s := score(e, f); s > 0 {
				candidates = append(candidates, candidate{i, j, s})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	pairs := map[int]T{}
	isUsed := map[int]bool{}
	for _, c := range candidates {
		if _, exists := pairs[c.expected]; !exists && !isUsed[c.actual] {
			pairs[c.expected] = actual[c.actual]
			isUsed[c.actual] = true
		}
	}
	return pairs
}

func matchColumns(expected ExpectedTable, table Table) map[int]Column {
	return matchBest(expected.Columns, table.Columns, func(expectedItem ExpectedColumn, column Column) int {
		score := scoreSimilarity(expectedItem.Name, column.Name)
		typeMatches := expectedItem.Requirement.Accepts(column.Class)
		switch {
		case score == 100:
			return score
		case expectedItem.Name == "id" && typeMatches && column.Unique:
			return 90
		case expectedItem.Name == "id" && typeMatches && score > 0:
			// Lowest score: any other column that ends in id is more likely a foreign key.
			return 1
		case typeMatches:
			return score
		case expectedItem.Name == "type", expectedItem.Requirement == RequireDate && column.Class != Other:
			return score / 2
		}
		return 0
	})
}

func matchTables(expected []ExpectedTable, catalog Catalog) map[int]Table {
	return matchBest(expected, catalog.Tables, func(expectedItem ExpectedTable, table Table) int {
		if resolvedTable, found := catalog.FindTable(expectedItem.Name); found && resolvedTable.Name == table.Name {
			return 2000
		}
		score := scoreSimilarity(expectedItem.Name, table.Name)
		if score == 100 {
			return 1000
		}
		// A table with a different name matches only if enough of its columns do.
		matchedColumns := len(matchColumns(expectedItem, table))
		if score == 0 && (matchedColumns < len(expectedItem.Columns) || matchedColumns < 3) || 2*matchedColumns <= len(expectedItem.Columns) && matchedColumns < 4 {
			return 0
		}
		return score + 100*matchedColumns/len(expectedItem.Columns)
	})
}
