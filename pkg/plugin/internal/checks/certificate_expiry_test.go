package checks

import (
	"testing"
)

func TestCertificateExpiry(t *testing.T) {
	expired := func(age string) edit { return patch(cp1, `status: {certificatesExpiryDate: %q}`, ago(age)) }
	verify(t, "certificate-expiry", []scene{
		{name: "healthy", want: "pass"},
		{name: "no date on vSphere 7", generations: vSphere7, want: "skipped NoExpiryDate"},
		{name: "look-alike: in 31 days", want: "pass", edit: expired("-744h")},
		{name: "in 29 days", want: "warning ExpiresSoon", edit: expired("-696h"), says: []string{"29d", "2026-04-08"}},
		{name: "past, and healthy", want: "warning ExpiryDatePast", edit: expired("24h"), says: []string{"renewed by hand"}},
		{name: "past, and unhealthy", want: "blocker Expired", edit: all(expired("24h"), condition(cp1, "24h", "EtcdMemberHealthy", "False", "Failed", ""))},
		{name: "just past, and out of reach", want: "blocker Expired", edit: all(expired("2m"), condition(cp1, "1m", "APIServerPodHealthy", "Unknown", "InspectionFailed", ""))},
		{name: "look-alike: past, while a new Machine starts", want: "warning ExpiryDatePast", edit: all(
			expired("24h"), machine("cp-2", "v1.32.3", "3m"), condition("Machine/shop-cp-2", "1m", "EtcdPodHealthy", "False", "Provisioning", ""))},
		{name: "look-alike: past, on a Machine that is leaving", want: "pass", edit: all(expired("24h"), deleting(cp1, "1m"), machine("cp-2", "v1.32.3", "9m"))},
	})
}
