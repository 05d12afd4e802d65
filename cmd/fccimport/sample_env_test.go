package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v3"
)

func TestSampleEnvFileListsAllSettingsWithDefaults(t *testing.T) {
	sample, err := os.ReadFile("../../dev/packaging/fccimport.env")
	require.NoError(t, err)
	sampleValues := map[string]string{}
	for _, line := range regexp.MustCompile(`(?m)^#?(FCC_\w+)='?(.*?)'?$`).FindAllStringSubmatch(string(sample), -1) {
		sampleValues[line[1]] = line[2]
	}
	defaults := map[string]string{}
	for _, flag := range append(newServeCommand().Flags, newSettingFlags(logFormat)...) {
		documentedFlag := flag.(cli.DocGenerationFlag)
		for _, variable := range documentedFlag.GetEnvVars() {
			defaults[variable] = documentedFlag.GetDefaultText()
		}
	}
	for variable := range sampleValues {
		delete(defaults, variable+"_FILE")
	}
	require.Equal(t, defaults, sampleValues)
}
