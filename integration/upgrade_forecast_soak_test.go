//go:build soak

package integration

import (
	"math"
	"testing"

	"kubectl-vks/integration/rollout"
)

// TestSoakForecasts upgrades each cluster twice. The first upgrade is the history from which the second is forecast.
func TestSoakForecasts(t *testing.T) {
	var tests []upgradeTest
	for _, s := range impactScenes {
		tests = append(tests, upgradeTest{s.name, s.compareForecast})
	}
	runOnOneSupervisor(t, tests)
}

func (s impactScene) compareForecast(t *testing.T, supervisor *rollout.Supervisor) {
	s.spec.Version = rollout.OlderVersion
	c := supervisor.NewCluster(t, s.spec)
	s.deploy(t, c)
	_, first := upgradeAsPredicted(t, c, rollout.OldVersion)
	predicted, second := upgradeAsPredicted(t, c, rollout.NewVersion)

	f, took := predicted.Clusters[0].Forecast, second.Seconds()
	t.Logf("the first took %s; the forecast was %.0fs (%.0fs to %.0fs), going by %s; the second took %.0fs",
		first, f.Seconds, f.LowSeconds, f.HighSeconds, f.Basis, took)
	if math.Abs(f.Seconds-took) > took/4 {
		t.Error("the forecast is off by more than a quarter")
	}
	if took < f.LowSeconds || took > f.HighSeconds || f.HighSeconds > 3*f.LowSeconds {
		t.Error("the real duration must be inside the range, whose upper end is at most three times its lower")
	}
}
