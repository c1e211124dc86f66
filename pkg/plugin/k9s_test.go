package plugin

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestK9sKeysMatchTheCommandTree(t *testing.T) {
	var file struct {
		Plugins map[string]struct {
			ShortCut, Description, Command string
			Scopes, Args                   []string
			Background, Dangerous          bool
		}
	}
	if err := yaml.UnmarshalStrict([]byte(readFile(t, "../../plugins.yaml")), &file); err != nil {
		t.Fatal(err)
	}
	row := strings.NewReplacer("$NAMESPACE", "team-a", "$NAME", "shop", "$CONTEXT", "sv1")
	byKey := map[string]string{}
	for name, entry := range file.Plugins {
		t.Run(name, func(t *testing.T) {
			if entry.Command != "env" || !slices.Equal(entry.Args[:3], []string{"KUBECONFIG=$KUBECONFIG", "sh", "-c"}) || entry.Background {
				t.Fatalf("it must run a script in the foreground, with k9s's kubeconfig: %+v", entry)
			}
			if !slices.Equal(entry.Scopes, []string{api.Clusters.FullName(), api.TKCs.FullName()}) {
				t.Errorf("its scopes are %q", entry.Scopes)
			}
			script, args := entry.Args[3], strings.Fields(row.Replace(strings.Join(entry.Args[5:], " ")))
			cmd := parseLine(t, args)
			byKey[entry.ShortCut] = cmd.CommandPath()
			if got := append(cmd.Flags().Args(), cmd.Flag("namespace").Value.String(), cmd.Flag("context").Value.String()); !slices.Equal(got, []string{"shop", "team-a", "sv1"}) {
				t.Errorf("it is aimed at %q, not at the row", got)
			}

			// k9s clears the screen, so the script must keep the output there.
			writes := cmd.Flag("yes") != nil
			if writes {
				mustContain(t, script, `kubectl vks "$@";`, "read -r")
			} else {
				mustContain(t, script, `kubectl vks "$@" 2>&1 | less`)
			}
			if entry.Dangerous != writes || cmd.Flags().Changed("yes") {
				t.Error("a fix, and only a fix, must ask and be hidden in k9s's read-only mode")
			}
		})
	}

	want := []string{"kubectl vks preflight", "kubectl vks status"}
	walk(commandTree(), func(cmd *cobra.Command) {
		if cmd.Flag("yes") != nil && strings.Contains(cmd.Use, "CLUSTER") {
			want = append(want, cmd.CommandPath())
		}
	})
	slices.Sort(want)
	if got := slices.Sorted(maps.Values(byKey)); !slices.Equal(got, want) {
		t.Errorf("the keys run %q, want one for each of %q", got, want)
	}
}
