package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// kubernetesObject has the fields of a ConfigMap and a CronJob that checkCronJob reads.
type kubernetesObject struct {
	Kind string
	Data map[string]string
	Spec struct {
		JobTemplate struct {
			Spec struct{ Template struct{ Spec podSpec } }
		} `yaml:"jobTemplate"`
	}
}

type podSpec struct {
	Containers []struct {
		Args         []string
		VolumeMounts []struct {
			Name      string
			MountPath string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
	}
	Volumes []struct {
		Name  string
		Claim *struct{} `yaml:"persistentVolumeClaim"`
	}
}

// checkCronJob asserts that the binary knows the job's command and settings, and that each path is on a suitable volume.
func checkCronJob(t *testing.T, binaryPath string) {
	objectsByKind := readKubernetesObjects(t, "../packaging/cronjob.yaml")
	pod := objectsByKind["CronJob"].Spec.JobTemplate.Spec.Template.Spec
	require.Len(t, pod.Containers, 1)
	isPersistentByPath := map[string]bool{}
	for _, mount := range pod.Containers[0].VolumeMounts {
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name {
				isPersistentByPath[mount.MountPath] = volume.Claim != nil
			}
		}
	}
	help, err := captureOutput(exec.CommandContext(t.Context(), binaryPath, append(pod.Containers[0].Args, "--help")...))
	require.NoError(t, err)
	settings := objectsByKind["ConfigMap"].Data
	for name, value := range settings {
		assert.Contains(t, help, "[$"+name+"]")
		if strings.HasSuffix(name, "_FILE") {
			assert.Contains(t, isPersistentByPath, path.Dir(value), name)
		}
	}
	assert.True(t, isPersistentByPath[settings["FCC_SPOOL_DIR"]])
	assert.True(t, isPersistentByPath[settings["FCC_ARCHIVE_DIR"]])
}

func readKubernetesObjects(t *testing.T, name string) map[string]kubernetesObject {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	objectsByKind := map[string]kubernetesObject{}
	decoder := yaml.NewDecoder(strings.NewReader(string(content)))
	for {
		var object kubernetesObject
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objectsByKind
		}
		require.NoError(t, err)
		objectsByKind[object.Kind] = object
	}
}
