package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An older systemd ignores a line that it does not know, and runs the service without it.
func TestUnitsUseOnlyFeaturesOfSystemd239(t *testing.T) {
	knownDirectives := strings.Fields(`Description Wants After WantedBy OnCalendar Persistent Type User Environment EnvironmentFile ExecStart
		Restart RestartSec RestartPreventExitStatus TimeoutStopSec CacheDirectory CacheDirectoryMode StateDirectory StateDirectoryMode
		CapabilityBoundingSet NoNewPrivileges UMask PrivateDevices PrivateTmp ProtectControlGroups ProtectHome ProtectKernelModules
		ProtectKernelTunables ProtectSystem LockPersonality MemoryDenyWriteExecute RestrictAddressFamilies RestrictNamespaces
		RestrictRealtime SystemCallArchitectures SystemCallFilter`)
	for _, unit := range []string{"fccimport.service", "fccimport-run.service", "fccimport-run.timer"} {
		content, err := os.ReadFile(filepath.Join("../packaging", unit))
		require.NoError(t, err)
		// Lines that are commented out for the user to enable count too.
		assignments := regexp.MustCompile(`(?m)^#?(\w+)=(.*)$`).FindAllStringSubmatch(string(content), -1)
		require.NotEmpty(t, assignments)
		for _, assignment := range assignments {
			assert.Contains(t, knownDirectives, assignment[1], unit)
			assert.NotContains(t, assignment[2], "%d", unit)
			assert.NotEqual(t, "Type=exec", assignment[0], unit)
		}
	}
}
