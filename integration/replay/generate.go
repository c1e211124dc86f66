// Package replay makes up random clusters, and plays their upgrade against the real scheduler, workload
// controllers, disruption controller and eviction API. A small driver stands in for Cluster API, so that a
// cluster takes seconds.
package replay

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"kubectl-vks/integration/rollout"
)

const (
	maxPools, maxReplicas = 3, 4

	// A pool may give its nodes the first two; somebody may have set the first and the last by hand.
	diskLabel, dedicatedTaint, rackLabel = "example.com/disk", "example.com/dedicated", "example.com/rack"
)

// Cluster is a made-up cluster. A seed always gives the same one.
type Cluster struct {
	Seed uint64
	Spec rollout.Spec
	// LabelsByHand has, for a node, the labels that were set with kubectl.
	LabelsByHand map[string]map[string]string
	Apps         []App
	// Proposed is a change to one pool that is rolled out in place of an upgrade, if it is not nil.
	Proposed *rollout.Pool `json:",omitzero"`
}

// proposedSpec returns the spec with the proposed pool.
func (c *Cluster) proposedSpec() rollout.Spec {
	spec := c.Spec.WithDefaults()
	i := slices.IndexFunc(spec.Pools, func(p rollout.Pool) bool { return p.Name == c.Proposed.Name })
	spec.Pools[i] = *c.Proposed
	return spec
}

// replacedPools returns the pools whose nodes are replaced, in order and as they will be, and the new nodes' version.
func (c *Cluster) replacedPools() (pools []rollout.Pool, version string) {
	if c.Proposed != nil {
		return []rollout.Pool{*c.Proposed}, c.Spec.Version
	}
	return withControlPlane(c.Spec), rollout.NewVersion
}

func (c *Cluster) String() string {
	text, err := yaml.Marshal(c)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// random is a seeded source of random choices.
type random struct{ *rand.Rand }

// The generator and the driver have a stream each, so that a change to one leaves the other's draws alone.
const generating, driving = 1, 2

func newRandom(seed, stream uint64) random { return random{rand.New(rand.NewPCG(seed, stream))} }

func (d random) chance(percent int) bool { return d.IntN(100) < percent }

func (d random) between(low, high int) int { return low + d.IntN(high-low+1) }

func oneOf[T any](d random, choices ...T) T { return choices[d.IntN(len(choices))] }

// Generate makes up the cluster of a seed.
func Generate(seed uint64) *Cluster {
	d := newRandom(seed, generating)
	c := &Cluster{Seed: seed, LabelsByHand: map[string]map[string]string{}}
	for i := range d.between(1, maxPools) {
		c.Spec.Pools = append(c.Spec.Pools, generatePool(d, i))
	}
	c.Spec = c.Spec.WithDefaults()
	for _, pool := range c.Spec.Pools {
		c.labelByHand(d, pool)
	}
	for i := range d.between(2, 5) {
		c.Apps = append(c.Apps, c.generateApp(d, fmt.Sprintf("app%d", i+1)))
	}
	for i := range c.Apps {
		if c.Apps[i].StatefulSet != "" && d.chance(60) {
			c.addZonalVolumes(d, &c.Apps[i])
		}
	}
	if d.chance(30) {
		c.propose(d)
	}
	for i := range c.Apps {
		c.Apps[i].addDrift(d)
	}
	return c
}

// addZonalVolumes gives each pod a volume in the zone of some pool.
func (c *Cluster) addZonalVolumes(d random, a *App) {
	for range a.Replicas {
		a.Volumes = append(a.Volumes, rollout.Volume{Zone: zoneOf(oneOf(d, c.Spec.Pools...))})
	}
}

// propose removes a pool's taint, or moves a pool to another failure domain.
func (c *Cluster) propose(d random) {
	tainted := slices.IndexFunc(c.Spec.Pools, func(p rollout.Pool) bool { return len(p.Taints) > 0 })
	if tainted >= 0 && d.chance(70) {
		c.Proposed = new(c.Spec.Pools[tainted])
		c.Proposed.Taints = nil
		return
	}
	c.Proposed = new(oneOf(d, c.Spec.Pools...))
	present := zoneOf(*c.Proposed)
	c.Proposed.Zone = oneOf(d, slices.DeleteFunc(slices.Clone(rollout.Zones), func(zone string) bool { return zone == present })...)
}

func zoneOf(pool rollout.Pool) string { return cmp.Or(pool.Zone, rollout.Zones[0]) }

func generatePool(d random, index int) rollout.Pool {
	p := rollout.Pool{
		Name: poolName(index), Replicas: int32(d.between(1, maxReplicas)),
		VMClass: oneOf(d, rollout.Small, rollout.Small, rollout.Medium, rollout.Large),
	}
	if d.chance(85) {
		p.Zone = oneOf(d, rollout.Zones...)
	}
	if d.chance(70) {
		limits := oneOf(d, [][2]string{
			{"0", "1"},
			{"0", "1"},
			{"0", "1"},
			{"0", "2"},
			{"0", "50%"},
			{"1", "1"},
			{"2", "0"},
			{"25%", "25%"},
		}...)
		p.Strategy = rollout.Rolling(limits[0], limits[1])
	}
	if d.chance(35) {
		p.Labels = map[string]string{diskLabel: "ssd"}
	}
	// The first pool is for everyone.
	if index > 0 && d.chance(35) {
		effect := oneOf(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoSchedule,
			corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
		p.Taints = []corev1.Taint{{Key: dedicatedTaint, Value: p.Name, Effect: effect}}
	}
	return p
}

func (c *Cluster) labelByHand(d random, pool rollout.Pool) {
	racks, disks := d.chance(30), pool.Labels == nil && d.chance(25)
	for i := range int(pool.Replicas) {
		labels := map[string]string{}
		if racks {
			labels[rackLabel] = oneOf(d, "r1", "r2")
		}
		if disks && d.chance(80) {
			labels[diskLabel] = "ssd"
		}
		if len(labels) > 0 {
			c.LabelsByHand[nodeName(pool.Name, i+1)] = labels
		}
	}
}

func poolName(index int) string { return fmt.Sprintf("np%d", index+1) }

// ownerName names a pool's MachineDeployment, or the KubeadmControlPlane for "".
func ownerName(pool string) string { return rollout.ClusterName + "-" + cmp.Or(pool, "cp") }

// nodeName counts from 1 in each pool, and on through its new nodes.
func nodeName(pool string, serial int) string { return fmt.Sprintf("%s-%d", ownerName(pool), serial) }
