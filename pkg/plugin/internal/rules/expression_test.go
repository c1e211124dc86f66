package rules

import (
	"errors"
	"strings"
	"testing"
)

func madeUpCluster() *Cluster {
	pools := []Pool{{Name: "control-plane", Replicas: 3}, {Name: "np-a", OS: "ubuntu"}, {Name: "np-b", OS: "photon"}}
	return &Cluster{Name: "shop-prod", Labels: map[string]string{"env": "Prod"}, ControlPlane: pools[0], Pools: pools[1:], AllPools: pools}
}

func evaluateOn(t *testing.T, text string, cluster *Cluster) (bool, error) {
	t.Helper()
	e, err := compile(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e.evaluateCached(cluster)
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]bool{
		"cluster.pools.map(p, p.name) == ['np-a', 'np-b']":                         true,
		"[[1], [2]] == [[1], [3]]":                                                 false,
		"'ubuntu' in cluster.pools.map(p, p.os)":                                   true,
		"cluster.controlPlane in cluster.pools + [cluster.controlPlane]":           true,
		"cluster.labels != {'env': 'Prod'}":                                        false,
		"cluster.labels[?'env'].orValue('').lowerAscii() == 'prod'":                true,
		"cluster.labels.?team.or(cluster.labels.?owner).hasValue()":                false,
		"cluster.name.split('-')[1] == 'prod' && cluster.name.indexOf('-') == 4":   true,
		"cluster.pools.map(p, p.name.replace('np-', '')).join(',') == 'a,b'":       true,
		"cluster.allPools.all(a, cluster.allPools.filter(b, b == a).size() == 1)":  true,
		"cluster.pools.filter(p, p.os == 'ubuntu').map(p, [p.name]) == [['np-a']]": true,
	} {
		if got, err := evaluateOn(t, text, madeUpCluster()); got != want || err != nil {
			t.Errorf("%s is %v, %v; want %v", text, got, err, want)
		}
	}
}

// Each of these would take hours, or all the memory, if it ran to its end.
func TestCostLimit(t *testing.T) {
	repeat := func(start, step string) string { return "[" + start + "]" + strings.Repeat(".map(x, "+step+")", 50) }
	nested := repeat("1", "[x, x]")
	long := "[cluster.name]" + strings.Repeat(".map(x, x + x)", 14)
	for name, text := range map[string]string{
		"equality of nested lists": nested + " == " + nested,
		"inequality":               nested + " != " + nested,
		"membership":               nested + ".all(y, y in [y])",
		"nested maps":              repeat("1", "{'a': x, 'b': x}") + ".all(y, y == y)",
		"optionals":                nested + ".all(y, optional.of(y) == optional.of(y))",
		"untyped values":           nested + ".all(y, dyn(y) == dyn(y))",
		"sums of lists":            repeat("[1]", "x + x") + ".all(y, 2 in y)",
		"sums of untyped strings":  repeat("dyn('a')", "dyn(x + x)") + ".size() == 1",
		"replace":                  long + ".all(y, y.replace('', y) != '')",
		"join":                     long + ".all(y, y.split('').join(y) != '')",
		"indexOf":                  long + ".all(y, (y + y).indexOf(y + '!') < 0)",
		"loops":                    strings.Repeat("cluster.allPools.all(p, ", 24) + "true" + strings.Repeat(")", 24),
	} {
		if _, err := evaluateOn(t, text, madeUpCluster()); !errors.Is(err, errCostLimit) {
			t.Errorf("%s: got %v, want the cost limit", name, err)
		}
	}
}

func TestEveryWayToNameAFieldIsSeen(t *testing.T) {
	for _, text := range []string{"cluster.controlPlane.os == ''", "cluster.controlPlane.?os.hasValue()", "dyn(cluster.controlPlane)['os'] == ''"} {
		e, err := compile(text)
		if err != nil || !e.uses.names["os"] {
			t.Errorf("%s: os is not seen: %v", text, err)
		}
	}
}

func TestCacheTellsClustersApart(t *testing.T) {
	e, err := compile("cluster.pools.exists(p, p.os == 'ubuntu')")
	if err != nil {
		t.Fatal(err)
	}
	for _, os := range []string{"ubuntu", "photon", "ubuntu", "photon"} {
		if got, err := e.evaluateCached(&Cluster{Pools: []Pool{{OS: os}}}); got != (os == "ubuntu") || err != nil {
			t.Errorf("for %s it is %v, %v", os, got, err)
		}
	}
}
