package command

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

func TestBrokenCommandsMeanTheSameToAShell(t *testing.T) {
	words := []string{"-n", "--flag", "--a=b", "plain", "it's", `say "hi" now`, "$(id)", "a;b", "*", "pods,services,namespaces,deployments.apps,nodes", `{"a": 1, "b": 2}`}
	var script, want strings.Builder
	rnd := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		args := []string{"printf", "%s|"}
		for range 1 + rnd.IntN(10) {
			word := words[rnd.IntN(len(words))]
			args = append(args, word)
			want.WriteString(word + "|")
		}
		script.WriteString(strings.Join(Break(Join(args...), 4, 20+rnd.IntN(40)), "\n") + "\n")
	}
	if got, err := exec.Command("sh", "-c", script.String()).Output(); err != nil || string(got) != want.String() {
		t.Errorf("%v\n got: %s\nwant: %s", err, got, &want)
	}
}
