package scene

import (
	"strings"
	"testing"
	"text/template"

	"kubectl-vks/integration/testbed"
)

const providerGroup = "infrastructure.cluster.x-k8s.io"

// fakeProvider serves the kinds of an infrastructure provider that has no controller.
func fakeProvider(generation testbed.Generation) testbed.Option {
	version := string(generation)
	var kinds []testbed.Kind
	for _, name := range []string{"FakeCluster", "FakeClusterTemplate", "FakeMachine", "FakeMachineTemplate"} {
		kinds = append(kinds, testbed.Kind{
			APIVersion: providerGroup + "/" + version,
			Name:       name,
			Labels:     map[string]string{"cluster.x-k8s.io/" + version: version},
		})
	}
	return testbed.WithKinds(kinds...)
}

type values = map[string]any

// render fills in a template. Its delimiters are << and >>, since a ClusterClass holds templates of its own.
func render(t testing.TB, text string, data values) string {
	t.Helper()
	var out strings.Builder
	parsed := template.Must(template.New("").Delims("<<", ">>").Option("missingkey=error").Parse(text))
	if err := parsed.Execute(&out, data); err != nil {
		t.Fatalf("rendering objects: %v", err)
	}
	return out.String()
}
