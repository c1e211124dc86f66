package checks

import (
	"fmt"
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestRemovedAPI(t *testing.T) {
	called := func(removedIn string, value int) edit {
		return func(_ *madeup.Supervisor, c *madeup.Cluster) {
			c.Metrics = fmt.Sprintf(`apiserver_requested_deprecated_apis{group="example.k8s.io",removed_release=%q,resource="widgets",subresource="",version="v1beta1"} %d`+"\n", removedIn, value)
		}
	}
	verify(t, "removed-api", []scene{
		{name: "healthy", generations: every, want: "pass", says: []string{"since its start"}},
		{name: "in use", want: "warning RemovedAPIInUse", edit: called("1.33", 1), says: []string{"widgets at example.k8s.io/v1beta1", "only one API server", "get widgets.example.k8s.io -A"}},
		{name: "in use on vSphere 7", generations: vSphere7, want: "warning RemovedAPIInUse", edit: called("1.23", 1)},
		{name: "look-alike: removed later", generations: every, want: "pass", edit: called("1.34", 1)},
		{name: "look-alike: a patch", to: "v1.32.7", want: "pass", edit: called("1.33", 1)},
		{name: "look-alike: only deprecated", want: "pass", edit: called("", 1)},
		{name: "look-alike: not called", want: "pass", edit: called("1.33", 0)},
		{name: "look-alike: served past its removal", want: "pass", edit: called("1.32", 1)},
		{name: "no target", release: "v1.33.13", want: "skipped NoTarget"},
		{name: "no way in", want: "unknown NotInFiles", edit: noWayIn},
	})
}
