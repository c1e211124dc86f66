package eviction

import "testing"

func TestRequest(t *testing.T) {
	spare := Budget{DesiredHealthy: 2}.WithHealthy(3)
	exact := spare.WithHealthy(2)
	short := spare.WithHealthy(1)
	lenient := Budget{DesiredHealthy: 2, AlwaysAllowUnhealthy: true}.WithHealthy(1)
	stale := spare
	stale.Stale = true

	for _, tc := range []struct {
		name    string
		pod     PodState
		budgets []Budget
		want    Answer
	}{
		{"no budget", Ready, nil, Allowed},
		{"one to spare", Ready, []Budget{spare}, Allowed},
		{"none to spare", Ready, []Budget{exact}, NoDisruptionsAllowed},
		{"two budgets", Ready, []Budget{spare, spare}, MultipleBudgets},
		{"not yet observed", Ready, []Budget{stale}, StaleBudget},
		{"a pod that is not running", NotRunning, []Budget{short, short}, Allowed},
		{"an unready pod of a satisfied budget", NotReady, []Budget{exact}, Allowed},
		{"an unready pod of a budget that is short", NotReady, []Budget{short}, NoDisruptionsAllowed},
		{"an unready pod, always allowed", NotReady, []Budget{lenient}, Allowed},
		{"a ready pod of that budget", Ready, []Budget{lenient}, NoDisruptionsAllowed},
	} {
		if got := Request(tc.pod, tc.budgets...); got != tc.want {
			t.Errorf("%s: got %d, want %d", tc.name, got, tc.want)
		}
	}
}
