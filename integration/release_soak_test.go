//go:build soak

package integration

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"
)

// TestSoakRelease runs the real GoReleaser, from PATH or conda.
func TestSoakRelease(t *testing.T) {
	t.Parallel()
	testInstall(t, nil)

	archive := archiveOf("v0.0.0-devel")
	buildOutsideGit := func(env []string) (dist string) {
		sources := copySources(t)
		runTool(t, sources, env, "make", "dist", hostPlatform)
		return filepath.Join(sources, "dist")
	}
	first, second, fake := buildOutsideGit(nil), buildOutsideGit(nil), buildOutsideGit(withFakeGoReleaser(t))

	t.Run("the checksum is right, and the same from any directory", func(t *testing.T) {
		line := fmt.Sprintf("%x %s", sha256.Sum256([]byte(readFile(t, first, archive))), archive)
		mustContain(t, readFile(t, first, "checksums.txt"), line)
		mustContain(t, readFile(t, second, "checksums.txt"), line)
	})
	t.Run("the stand-in packs the same files", func(t *testing.T) {
		unpack := func(dist string) string {
			dir := t.TempDir()
			runTool(t, dir, nil, "tar", "-xzf", filepath.Join(dist, archive))
			return dir
		}
		runTool(t, "", nil, "diff", "-r", unpack(first), unpack(fake))
	})
}
