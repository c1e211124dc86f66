package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/manifest"
	"kubectl-vks/pkg/plugin/internal/release"
)

// Proposal is what a manifest would change. Spec and Cluster then give the proposed pools, class and
// metadata, but keep the present version, so that a proposal is not taken for an upgrade under way.
type Proposal struct {
	*manifest.Manifest
	// New is true for a cluster that does not exist yet.
	New bool
	// Version is zero if it stays.
	Version release.Version
	Changes []Change

	pools  []PoolSpec
	class  types.NamespacedName
	wanted ClusterSpec
}

// Change is one difference. From and To are empty where the values are not kept.
type Change struct {
	// Pool is empty for the cluster as a whole.
	Pool  string `json:"pool,omitempty"`
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

// PoolChange is what a Proposal does to a pool.
type PoolChange struct {
	// Replaced is true if each Machine is replaced.
	Replaced, Removed bool
	// Resized is true if Replicas is the manifest's, and differs from the present.
	Resized bool
	// VMClassWas is set if the class changes.
	VMClassWas    string
	DroppedLabels []string
}

// Unchanged reports whether the manifest is what the cluster already is.
func (p *Proposal) Unchanged() bool { return p != nil && !p.New && len(p.Changes) == 0 }

// Replaced names the pools each of whose Machines would be replaced.
func (p *Proposal) Replaced() []PoolSpec {
	return slices.DeleteFunc(slices.Clone(p.pools), func(pool PoolSpec) bool { return !pool.Change.Replaced })
}

// ProposalOf returns the proposal for a cluster, or nil.
func ProposalOf(index *input.Index, cluster types.NamespacedName) *Proposal {
	if len(index.Manifests) == 0 {
		return nil
	}
	return input.Partial(index.View(cluster, input.Needs{proposed}), proposed)
}

var proposed = input.Define(input.Definition{Name: "the proposal"}, propose)

// propose compares a manifest with its cluster.
func propose(v *input.View) *Proposal {
	m := v.Manifest()
	if m == nil {
		return nil
	}
	p := &Proposal{Manifest: m, New: v.IsNew()}
	version := release.VersionOf(api.VersionText(m.Object))
	if p.New {
		p.Version = version
		return p
	}
	present, _ := storedSpec(v)
	cluster, _ := m.Object.(*api.Cluster)
	tkc, _ := m.Object.(*api.TKC)
	p.wanted, p.class = newSpec(m.Object.Head(), cluster, tkc), present.Cluster.Class
	if !version.Agrees(present.Version) {
		p.Version = version
		p.note("", "version", present.Version.String(), version.String())
	}
	rollsAll := p.compareClass(present, cluster) || !p.Version.IsZero()
	p.compareMetadata(present)

	before := present.Pools
	if tkc != nil && present.tkc != nil {
		before = tkcPools(present.tkc)
	} else if stored := storedCluster(v); cluster != nil &&
		stored != nil && stored.Spec.Topology != nil {
		// What the manifest leaves out, admission has filled in.
		filled := *cluster.Spec.Topology
		filled.Variables = stored.Spec.Topology.Variables.Overridden(filled.Variables)
		p.wanted.Pools = topologyPools(&filled)
	}
	// A rebase converts the variables, so that the manifest's are no longer the cluster's.
	rebased := cluster != nil && p.class == present.Cluster.Class && p.wanted.Cluster.Class.Name != p.class.Name
	p.comparePools(before, rollsAll, rebased)
	return p
}

func (p *Proposal) note(pool, field, from, to string) {
	p.Changes = append(p.Changes, Change{pool, field, from, to})
}

func (p *Proposal) compareClass(present ClusterSpec, cluster *api.Cluster) (changed bool) {
	have, want := present.Cluster.Class, p.wanted.Cluster.Class
	haveVersion, _ := BuiltinVersion(have.Name)
	wantVersion, builtin := BuiltinVersion(want.Name)
	// Git keeps the class from which admission has rebased the cluster.
	if want.Name == "" || (builtin && present.Rebases() && wantVersion.Compare(haveVersion) < 0) {
		return false
	}
	if t := cluster.Spec.Topology; t.ClassNamespace == "" && t.ClassRef.Namespace == "" && want.Name == have.Name {
		want.Namespace = have.Namespace
	}
	// The vendor's classes are the same in every namespace.
	if want == have || (builtin && want.Name == have.Name) {
		return false
	}
	p.class = want
	p.note("", "class", have.Name, want.Name)
	return true
}

func (p *Proposal) compareMetadata(present ClusterSpec) {
	own := p.Object.Head()
	for _, key := range slices.Sorted(maps.Keys(own.Labels)) {
		if was, ok := present.Labels()[key]; key != api.ReleaseLabel && (!ok || was != own.Labels[key]) {
			p.note("", "label "+key, was, own.Labels[key])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(own.Annotations)) {
		if was, ok := present.Object.Annotations[key]; !ok || was != own.Annotations[key] {
			p.note("", "annotation "+key, was, own.Annotations[key])
		}
	}
	if p.wanted.Cluster.Paused && !present.Cluster.Paused {
		p.note("", "paused", "false", "true")
	}
}

func (p *Proposal) comparePools(before []PoolSpec, rollsAll, rebased bool) {
	find := func(pools []PoolSpec, pool PoolSpec) int {
		return slices.IndexFunc(pools, func(other PoolSpec) bool { return other.String() == pool.String() })
	}
	osChanged := slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Field == "annotation "+api.OSImageAnnotation })
	for _, pool := range p.wanted.Pools {
		if i := find(before, pool); i < 0 {
			pool.Change.Resized = true
			p.note(pool.Title(), "added", "", count(pool.Replicas))
		} else {
			rolls := p.comparePool(before[i], &pool, rebased)
			pool.Change.Replaced = (rolls || rollsAll || osChanged) && !before[i].Empty() && !pool.Empty()
		}
		p.pools = append(p.pools, pool)
	}
	for _, pool := range before {
		if find(p.wanted.Pools, pool) < 0 {
			p.note(pool.Title(), "removed", count(pool.Replicas), "")
			change := PoolChange{Removed: true, Resized: true, VMClassWas: pool.VMClass}
			p.pools = append(p.pools, PoolSpec{Name: pool.Name, Replicas: new(int32(0)), Annotations: pool.Annotations, Change: change})
		}
	}
}

func count(n *int32) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(int(*n))
}

// comparePool fills in what the manifest leaves out of a pool, and reports whether the rest makes it roll.
func (p *Proposal) comparePool(was PoolSpec, pool *PoolSpec, rebased bool) (rolls bool) {
	differs := func(field, from string, to *string) bool {
		if *to = cmp.Or(*to, from); *to != from {
			p.note(pool.Title(), field, from, *to)
		}
		return *to != from
	}
	if pool.Change.Resized = differs("replicas", count(was.Replicas), new(count(pool.Replicas))); pool.Replicas == nil {
		pool.Replicas = was.Replicas
	}
	if differs("vmClass", was.VMClass, &pool.VMClass) {
		pool.Change.VMClassWas, rolls = was.VMClass, true
	}
	own := pool.Annotations[api.OSImageAnnotation]
	pool.Annotations = labels.Merge(map[string]string{}, pool.Annotations)
	if stored := was.Annotations[api.OSImageAnnotation]; own == "" && stored != "" {
		pool.Annotations[api.OSImageAnnotation] = stored
	}
	rolls = slices.Contains([]bool{
		rolls,
		differs("storageClass", was.StorageClass, &pool.StorageClass),
		differs("class", was.Class, &pool.Class),
		differs("failureDomain", was.Zone, &pool.Zone),
		differs("OS image", cmp.Or(canonical(was.Annotations[api.OSImageAnnotation]), defaultOS), new(canonical(own))),
		differs("volumes", describeVolumes(was), new(describeVolumes(*pool))),
		differs("node labels", describeLabels(was.NodeLabels), new(describeLabels(pool.NodeLabels))),
		differs("taints", describeTaints(was), new(describeTaints(*pool))),
	}, true)
	pool.Change.DroppedLabels = slices.DeleteFunc(slices.Sorted(maps.Keys(was.NodeLabels)), labels.Set(pool.NodeLabels).Has)
	if pool.Strategy != nil && string(api.MustMarshal(pool.Strategy)) != string(api.MustMarshal(was.Strategy)) {
		p.note(pool.Title(), "rollout strategy", "", "")
	}
	for _, key := range slices.Sorted(maps.Keys(pool.Annotations)) {
		if stored, ok := was.Annotations[key]; key != api.OSImageAnnotation && (!ok || stored != pool.Annotations[key]) {
			p.note(pool.Title(), "annotation "+key, stored, pool.Annotations[key])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pool.digests)) {
		if _, stored := was.digests[name]; pool.digests.Within(was.digests, name) || (rebased && !stored) || !reaches(name, *pool) {
			continue
		}
		p.note(pool.Title(), "variable "+name, "", "")
		rolls = rolls || !slices.Contains(addonVariables, name)
	}
	return rolls
}

var (
	// addonVariables are those of the vendor's classes that no node is made from.
	addonVariables = []string{
		"storageClasses", "defaultStorageClass", "volumeSnapshotClasses", "defaultVolumeSnapshotClass", "vsphereOptions", "bootstrapAddons",
	}
	controlPlaneVariables = []string{
		"controlPlaneCertificateRotation", "kubeAPIServerFQDNs", "podSecurityStandard", "clusterEncryptionConfigYaml", "extensionCert",
	}
)

// reaches reports whether a variable bears on a pool. One for the add-ons is told of once, with the control plane.
func reaches(variable string, pool PoolSpec) bool {
	return pool.ControlPlane || !slices.Contains(slices.Concat(addonVariables, controlPlaneVariables), variable)
}

func canonical(selector string) string {
	if parsed, err := labels.Parse(selector); err == nil {
		return parsed.String()
	}
	return selector
}

const none = "none"

func describeVolumes(pool PoolSpec) string {
	sizes := labels.Set{}
	for i, v := range pool.Volumes {
		// A snapshot of the first release has no paths.
		sizes[strconv.Itoa(i+1)] = fmt.Sprintf("%s on %s", v.Capacity.String(), cmp.Or(v.StorageClass, pool.StorageClass))
	}
	return describeLabels(sizes)
}

func describeLabels(set labels.Set) string { return cmp.Or(set.String(), none) }

func describeTaints(pool PoolSpec) string {
	set := labels.Set{}
	for _, t := range pool.NodeTaints {
		set[t.Key] = t.Value + ":" + string(t.Effect)
	}
	return describeLabels(set)
}

// applyTo gives a cluster the proposed class and metadata.
func (p *Proposal) applyTo(c *ClusterObject) {
	if p == nil || p.New {
		return
	}
	c.Class, c.PodSecurity = p.class, cmp.Or(p.wanted.Cluster.PodSecurity, c.PodSecurity)
	if p.Object.Head().Kind == api.Clusters.Name {
		p.applyMetadata(&c.Meta)
	}
}

func (p *Proposal) applyMetadata(m *api.Meta) {
	own := maps.Clone(p.Object.Head().Labels)
	delete(own, api.ReleaseLabel)
	m.Labels, m.Annotations = labels.Merge(m.Labels, own), labels.Merge(m.Annotations, p.Object.Head().Annotations)
}
