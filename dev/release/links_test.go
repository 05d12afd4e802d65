package main

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	localLinkPattern   = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	headingPattern     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuationPattern = regexp.MustCompile(`[^a-z0-9_ -]`)
)

func TestDocumentationLinksResolveInArchive(t *testing.T) {
	files, err := collectBundledFiles(os.DirFS("../.."))
	require.NoError(t, err)
	targets := map[string]bool{}
	for _, f := range files {
		targets[f.name] = true
		for _, title := range headingPattern.FindAllSubmatch(f.content, -1) {
			anchor := punctuationPattern.ReplaceAllString(strings.ToLower(string(title[1])), "")
			targets[f.name+"#"+strings.ReplaceAll(anchor, " ", "-")] = true
		}
	}
	linkCount := 0
	for _, f := range files {
		if path.Ext(f.name) != ".md" {
			continue
		}
		for _, link := range localLinkPattern.FindAllStringSubmatch(string(f.content), -1) {
			page := f.name
			if link[1] != "" {
				page = path.Join(path.Dir(f.name), link[1])
			}
			linkCount++
			assert.True(t, targets[page+link[2]], "%s has the broken link %s", f.name, link[1]+link[2])
		}
	}
	assert.Greater(t, linkCount, 50)
}
