package plugin

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestCompletionWithoutAServer(t *testing.T) {
	kubeconfig := writeFile(t, filepath.Join(t.TempDir(), "config"), `{apiVersion: v1, kind: Config,
  contexts: [{name: sv1, context: {}}, {name: "sv1:shop", context: {}}], clusters: [{name: entry, cluster: {}}], users: [{name: admin, user: {}}]}`)
	odd := writeFile(t, filepath.Join(t.TempDir(), "dump.yaml"), `{apiVersion: v1, kind: List, items: [
  {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: a, name: "$(date)"}},
  {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: a, name: shop}}]}`)
	paths := strings.NewReplacer("CONFIG", kubeconfig, "EXAMPLE", example, "ODD", odd)

	// Each line ends at the cursor. The last word of an answer is cobra's
	// directive: 4 offers no files, 0 files, 16 directories, and 6 adds no space.
	for line, want := range map[string]string{
		"pre":                          "preflight :4",
		"managedfields ":               "clean restore :4",
		"help managedfields c":         "clean :4",
		"completion s":                 "shim :4",
		"preflight --wai":              "--waivers :4",
		"preflight --waivers ":         ":0",
		"snapshot --output-dir ":       ":16",
		"managedfields restore ":       ":0",
		"wait --timeout ":              ":4",
		"preflight -o j":               "json jsonpath= junit :4",
		"path -o jsonp":                "jsonpath= :6",
		"hostport release -o m":        "manifest :4",
		"checks pinni":                 "pinniped-drain :4",
		"checks pinniped-drain ":       ":4",
		"preflight --fail-on war":      "warning :4",
		"preflight --fail-on ri":       "risk :4",
		"preflight --fail-on risk,par": "risk,partial :4",

		"hostport release --dry-run=s":     "server :4",
		"preflight --skip host-port,pinni": "host-port,pinniped-drain :4",

		"path --kubeconfig CONFIG --context ":                    "sv1 sv1:shop :4",
		"path --kubeconfig CONFIG --cluster ":                    "entry :4",
		"path --kubeconfig CONFIG --user ":                       "admin :4",
		"path --kubeconfig CONFIG --workload-context shop=sv1:s": "shop=sv1:shop :4",

		"preflight -f EXAMPLE -n ":             "team-a team-b :4",
		"preflight -f EXAMPLE -n team-a shop ": "billing docs ledger :4",
		"preflight -f EXAMPLE s":               "search shop store :4",
		"path -f EXAMPLE --to v1.33.1+":        "v1.33.1+vmware.1-fips-vkr.2 :4",
		"path -f EXAMPLE --to 1.33.1+":         "1.33.1+vmware.1-fips-vkr.2 :4",
		"preflight -f ODD ":                    "shop :4",
		"preflight -f - ":                      ":4",
		"preflight -f absent ":                 ":4",
		"preflight ":                           ":4",
	} {
		args := append([]string{"__completeNoDesc"}, strings.Split(line, " ")...)
		for i := range args {
			args[i] = paths.Replace(args[i])
		}
		if got := strings.Join(strings.Fields(run(t, 0, args...).stdout), " "); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}

func TestCompletionScriptsAreForTheBinary(t *testing.T) {
	for target, want := range map[string]string{
		"bash": "-F __start_kubectl-vks kubectl-vks", "zsh": "#compdef kubectl-vks", "fish": "complete -c kubectl-vks",
		"powershell": "-CommandName 'kubectl-vks'", "shim": "kubectl-vks __complete",
	} {
		mustContain(t, run(t, 0, "completion", target).stdout, want)
	}
	mustContain(t, run(t, 1, "completion", "csh").stderr, `no completion for "csh"`)
}
