package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fccimport/fccimport/pipeline/model"
)

// FormatAnchorName returns the name under which an anchor is displayed and searched.
func FormatAnchorName(anchor model.Anchor) string {
	if strings.TrimSpace(anchor.Name.String) == "" {
		return fmt.Sprintf("Unnamed group %d", anchor.GroupID)
	}
	return anchor.Name.String
}

// SelectSearchMatches removes the anchors that fail a word of f.Search. A word matches part of the displayed
// name, or the whole kind, id, group id or a word of "Super domain", in any letter case. No SQL does this, so that no collation affects it.
func (f AnchorFilter) SelectSearchMatches(anchors []model.Anchor) []model.Anchor {
	words := strings.Fields(strings.ToLower(f.Search))
	return slices.DeleteFunc(anchors, func(anchor model.Anchor) bool {
		name := strings.ToLower(FormatAnchorName(anchor))
		return slices.ContainsFunc(words, func(word string) bool {
			id, err := strconv.ParseInt(word, 10, 64)
			matchesID := err == nil && (id == anchor.ID || id == anchor.GroupID)
			matchesDomain := model.IsSuperDomain(anchor.DomainID) && (word == "super" || word == "domain")
			return !matchesID && !matchesDomain && !strings.Contains(name, word) && !strings.EqualFold(word, string(anchor.Kind))
		})
	})
}

// Slice returns the part of items that p selects.
func (p Page) Slice[T any](items []T) []T {
	items = items[min(p.Offset, int64(len(items))):]
	return items[:min(p.Limit, int64(len(items)))]
}
