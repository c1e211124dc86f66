package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"
)

// describeCheckout returns the version, commit and date of the sources.
func describeCheckout() (release, error) {
	// Without a .git of our own, git would describe whatever repository is above us.
	_, noRepository := os.Stat(".git")
	_, noGit := exec.LookPath("git")
	if noRepository != nil || noGit != nil {
		log.Print("without git and a git checkout, no commit is recorded")
		return release{Version: "v0.0.0-devel", date: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}, nil
	}

	head, err := git("-c", "log.showsignature=false", "log", "-1", "--format=%H:%ct")
	if err != nil {
		return release{}, err
	}
	var hash string
	var seconds int64
	if _, err := fmt.Sscan(strings.Replace(head, ":", " ", 1), &hash, &seconds); err != nil {
		return release{}, fmt.Errorf("reading the commit %q: %w", head, err)
	}
	r := release{commit: fmt.Sprintf("%.12s", hash), date: time.Unix(seconds, 0)}

	// describe fails when there is no such tag.
	if r.Version, err = git("describe", "--tags", "--match=v[0-9]*", "--exact-match"); err != nil {
		lastTag, _ := git("describe", "--tags", "--match=v[0-9]*", "--abbrev=0")
		r.Version = pseudoVersion(lastTag, r.date, r.commit)
	}
	changes, err := git("status", "--porcelain")
	if changes != "" {
		r.Version += "-dirty" // Not "+dirty": some file servers read a plus in a URL as a space.
	}
	return r, err
}

// pseudoVersion names a commit that has no tag. The spelling is Go's, which sorts after
// the last release and by time, as `krew upgrade` needs.
func pseudoVersion(lastTag string, date time.Time, commit string) string {
	stamp := date.UTC().Format("20060102150405") + "-" + commit
	if lastTag == "" {
		return "v0.0.0-" + stamp
	}
	var major, minor, patch int
	if _, err := fmt.Sscanf(lastTag, "v%d.%d.%d\n", &major, &minor, &patch); err != nil {
		return lastTag + ".0." + stamp // It is a pre-release.
	}
	return fmt.Sprintf("v%d.%d.%d-0.%s", major, minor, patch+1, stamp)
}

func git(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
