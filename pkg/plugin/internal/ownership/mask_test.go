package ownership

import (
	"bytes"
	"strings"
	"testing"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestPlanShowsNoSecret(t *testing.T) {
	const secret = "madeUpSecret1"
	raw := controlPlane(beta2, nil)
	for old, planted := range map[string]string{
		`"/data"`:                               `"/data", "cifs", "ro,username=bob%` + secret + `,odd=` + secret + `"`,
		`"profiling", "value": "false"`:         `"oidc-client-secret", "value": "` + secret + `"`,
		`{"label": "data"}`:                     `{"label": "data", "extraOpts": ["--passphrase=` + secret + `"]}`,
		`"cloud-provider", "value": "external"`: `"cloud-provider", "value": "external"}, {"name": "url", "value": "https://a:` + secret + `@b"`,
	} {
		raw = bytes.Replace(raw, []byte(old), []byte(planted), 1)
	}
	o, err := Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	r := repair(t, o, Situation{Paused: true}, true)
	steps := strings.Join(r.Steps, "\n")
	if strings.Contains(steps, secret) || !strings.Contains(steps, `"/dev/sdb1","/data","cifs"`) || !strings.Contains(steps, `"external"`) {
		t.Errorf("want the settings without their secrets:\n%s", steps)
	}
	if kept := strings.Count(string(api.MustMarshal(r.Values)), secret); kept != 5 {
		t.Errorf("the backup must keep all 5 values, and has %d", kept)
	}
	if !HoldSecret(r.Entries) || HoldSecret([]api.FieldsEntry{entry("capi-topology/Apply", beta2, settings...)}) {
		t.Error("only entries that claim a secret argument hold one")
	}
}
