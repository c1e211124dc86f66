package inventory

import (
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
)

// BuiltinVersion returns the version of one of the vendor's classes. The
// original class is older than all that have a number.
func BuiltinVersion(class string) (release.Version, bool) {
	if class == "tanzukubernetescluster" {
		return release.Minor(3, 0), true
	}
	number, ok := strings.CutPrefix(class, "builtin-generic-")
	v := release.VersionOf(number)
	return v, ok && !v.IsZero()
}

// MaxSupported returns the highest Kubernetes minor that a class supports, if it says.
func MaxSupported(class *api.ClusterClass) release.Version {
	return release.VersionOf(class.Labels[api.MaxSupportedLabel])
}

// Supports reports whether a class can run a Kubernetes version.
func Supports(class *api.ClusterClass, v release.Version) bool {
	lowest, highest := release.VersionOf(class.Labels[api.MinSupportedLabel]), MaxSupported(class)
	return (lowest.IsZero() || v.AtLeast(lowest)) && (highest.IsZero() || highest.AtLeast(v))
}

// ClassOf returns the cluster's class, or nil.
func (inv *Inventory) ClassOf(c *Cluster) *api.ClusterClass {
	for _, class := range inv.Classes {
		if class.Namespace == c.Class.Namespace && class.Name == c.Class.Name {
			return class
		}
	}
	return nil
}

// Rebases reports whether a change of version also moves the cluster to a newer class.
func (c *Cluster) Rebases() bool {
	_, builtin := BuiltinVersion(c.Class.Name)
	return builtin && !c.Header.HasAnnotation(api.SkipRebaseAnnotation) && !c.Object.HasAnnotation(api.SkipRebaseAnnotation)
}

// Rebase returns the newer class that a change to version v would move the
// cluster to, or nil.
func (inv *Inventory) Rebase(c *Cluster, v release.Version) *api.ClusterClass {
	if !c.Rebases() {
		return nil
	}
	var best *api.ClusterClass
	newest, _ := BuiltinVersion(c.Class.Name)
	for _, class := range inv.Classes {
		visible := class.Namespace == c.Namespace || class.Namespace == api.PublicClassNamespace
		if number, ok := BuiltinVersion(class.Name); ok && visible && Supports(class, v) && number.Compare(newest) > 0 {
			best, newest = class, number
		}
	}
	return best
}
