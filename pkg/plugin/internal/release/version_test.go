package release

import (
	"regexp"
	"strings"
	"testing"
)

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]string{
		"1.33":                                  "v1.33",
		"V1.33.1\r\n":                           "v1.33.1",
		"v1.33.1+vmware.1-fips":                 "v1.33.1+vmware.1-fips",
		"v1.33.1---vmware.1-fips-vkr.2":         "v1.33.1+vmware.1-fips-vkr.2",
		"1.21.2+vmware.1-tkg.1.ee25d55":         "v1.21.2+vmware.1-tkg.1.ee25d55",
		"v1.23.8---vmware.2-tkg.2-zshippable":   "v1.23.8+vmware.2-tkg.2-zshippable",
		"v1.24.11+vmware.1-fips.1-tkg.1.ubuntu": "v1.24.11+vmware.1-fips.1-tkg.1.ubuntu",
		"3.6.3-embedded+v1.35":                  "v3.6.3-embedded+v1.35",
		"":                                      "",
		"1":                                     "",
		"1,33":                                  "",
		"1.33.x":                                "",
		"1.33+vmware.1":                         "",
		"v1.33.1+":                              "",
		"v1.33.1+a;rm":                          "",
		"v1.99999999999999999999999999999999.1+a": "",
	} {
		if v, err := ParseVersion(text); v.String() != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, v, err, want)
		}
	}
}

func TestCovers(t *testing.T) {
	const release = "v1.33.10+vmware.12-fips-vkr.2"
	for prefix, want := range map[string]bool{
		"1.33": true, "1.33.10": true, "1.33.10+vmware.12": true, "1.33.10+vmware.12-fips": true, release: true,
		"1.3": false, "1.33.1": false, "1.33.10+vmware.1": false, "2.33": false, release + ".1": false,
	} {
		if got := VersionOf(prefix).Covers(VersionOf(release)); got != want {
			t.Errorf("%s covers %s: got %t", prefix, release, got)
		}
	}
}

func TestCompare(t *testing.T) {
	ascending := strings.Fields("1.9.9 1.28.8+vmware.9 1.28.15+vmware.3-fips-vkr.3 1.28.15+vmware.3-fips-vkr.10 1.28.15+vmware.10-fips-vkr.1 1.29.4 2.0.0")
	for i, a := range ascending {
		for j, b := range ascending {
			if got := VersionOf(a).Compare(VersionOf(b)); (got < 0) != (i < j) || (got == 0) != (i == j) {
				t.Errorf("%s against %s: %d", a, b, got)
			}
		}
	}
}

func TestDowngrades(t *testing.T) {
	for _, tc := range []struct{ installed, shipped, want string }{
		{"0.50.0+vmware.2-tkg.1-vmware", "0.50.0+vmware.1-tkg.1-vmware", "certain"},
		{"0.39.0+vmware.1", "0.35.0+vmware.9", "certain"},
		{"0.50.0+vmware.1-tkg.1-vmware", "0.50.0+vmware.2-tkg.1-vmware", ""},
		{"0.9.0+vmware.1", "0.10.0+vmware.1", ""},
		{"1.0.0+vmware.9", "1.0.0+vmware.10", ""},
		{"1.0.0+vmware.1", "1.0.0+vmware.1", ""},
		{"1.0.0+vmware.9-tkg.1", "1.0.0+vmware.10-tkg.1", "doubtful"},
		{"1.0.0+vmware.10-tkg.1", "1.0.0+vmware.9-tkg.1", "doubtful"},
	} {
		r := &Release{Packages: []Package{mustPackage(t, "a.example.com."+tc.shipped), mustPackage(t, "unused.example.com.0.0.1")}}
		certain, doubtful := r.Downgrades([]Package{mustPackage(t, "a.example.com."+tc.installed), mustPackage(t, "dropped.example.com.9.9.9")})
		if got := strings.Repeat("certain", len(certain)) + strings.Repeat("doubtful", len(doubtful)); got != tc.want {
			t.Errorf("%s to %s: got %q, want %q", tc.installed, tc.shipped, got, tc.want)
		}
	}
}

func mustPackage(t *testing.T, ref string) Package {
	t.Helper()
	p, err := ParsePackage(ref)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func FuzzParseVersion(f *testing.F) {
	for _, seed := range []string{"1.33", "v1.33.1---vmware.1-fips-vkr.2", "3.6.3-embedded+v1.35", "v01.02.03+00", "1.2.3------a", "1.2.3-a+b"} {
		f.Add(seed)
	}
	for _, seed := range []string{"", "v", "1", "1.", "1.2.3.4", "1.2+a", "1.2.3+", "1.2.3+.a", "1.2.3+a_b", "1.2345678", "vv1.2", "1_0.2"} {
		f.Add(seed)
	}
	form := regexp.MustCompile(`^[vV]?\d{1,6}\.\d{1,6}(\.\d{1,6}([+-][0-9A-Za-z][0-9A-Za-z.+-]*)?)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseVersion(text)
		spelled := strings.Replace(strings.TrimSpace(text), "---", "+", 1)
		if valid := form.MatchString(spelled) && !strings.Contains(spelled, "---"); valid != (err == nil) {
			t.Errorf("%q: valid is %t, and the error is %v", text, valid, err)
		}
		if err == nil && (VersionOf(v.String()) != v || !v.Covers(v) || v.Compare(VersionOf(text)) != 0 || !v.ToMinor().Covers(v)) {
			t.Errorf("%q is not stable as %#v", text, v)
		}
	})
}

func FuzzParsePackage(f *testing.F) {
	for _, seed := range []string{"antrea.tanzu.vmware.com.1.13.3+vmware.3-tkg.2-vmware", "antrea*", "a.1", ".1.2.3", "a.1.2.3-0+", "a.1.2.3---b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, ref string) {
		p, err := ParsePackage(ref)
		if err == nil && (p.Name+"."+p.Version.String() != ref || p.Version.Compare(mustPackage(t, ref).Version) != 0 || p.Version.ambiguous(p.Version)) {
			t.Errorf("%q is not stable as %#v", ref, p)
		}
	})
}
