package rehearsal

import (
	"math"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
)

// layout is where the pods are at one moment of a play, with the counts that the scheduler keeps.
type layout struct {
	*cluster
	// host is by pod, and the next three are by node.
	host     []*node
	hosted   [][]*pod
	used     []amounts
	cordoned []bool
	// open are the nodes that are not being drained, the oldest first.
	open []*node
	// healthy is by budget. A pod is taken to be healthy once it has a node.
	healthy []int
	// matching counts the pods that a term selects, and repelling those that have it as anti-affinity.
	matching, repelling []domains
	// nodesIn is by topology.
	nodesIn []domains
}

// domains holds no zero.
type domains map[string]int

func (d *domains) add(domain string, n int) {
	if *d == nil {
		*d = domains{}
	}
	if (*d)[domain] += n; (*d)[domain] == 0 {
		delete(*d, domain)
	}
}

func newLayout(c *cluster) layout {
	return layout{
		cluster: c, host: make([]*node, len(c.pods)), healthy: make([]int, len(c.budgets)),
		hosted: make([][]*pod, len(c.nodes)), used: make([]amounts, len(c.nodes)), cordoned: make([]bool, len(c.nodes)),
		matching: make([]domains, len(c.terms)), repelling: make([]domains, len(c.terms)), nodesIn: make([]domains, len(c.topologies)),
	}
}

func (l *layout) join(n *node) {
	l.open, l.used[n.id] = append(l.open, n), make(amounts, len(l.resources))
	l.countNode(n, +1)
	for _, p := range n.pods {
		l.bind(p, n)
	}
}

// cordon closes a node. It stays a domain for topology spread, unless the constraint honours taints.
func (l *layout) cordon(n *node) {
	l.recount(n, func() { l.cordoned[n.id] = true })
	l.open = slices.DeleteFunc(l.open, func(other *node) bool { return other == n })
}

func (l *layout) recount(n *node, change func()) {
	count := func(sign int) {
		l.countNode(n, sign)
		for _, p := range l.hosted[n.id] {
			l.countPod(p, n, sign)
		}
	}
	count(-1)
	change()
	count(+1)
}

func (l *layout) bind(p *pod, n *node) {
	l.host[p.id], l.hosted[n.id] = n, append(l.hosted[n.id], p)
	l.countPod(p, n, +1)
}

func (l *layout) unbind(p *pod) {
	n := l.host[p.id]
	l.host[p.id], l.hosted[n.id] = nil, slices.DeleteFunc(l.hosted[n.id], func(other *pod) bool { return other == p })
	l.countPod(p, n, -1)
}

func (l *layout) domainOf(t *topology, n *node) (string, bool) {
	if t.tolerated != nil && l.cordoned[n.id] {
		return "", false
	}
	return t.domainOf(n)
}

func (l *layout) countNode(n *node, sign int) {
	for _, t := range l.topologies {
		if domain, ok := l.domainOf(t, n); ok {
			l.nodesIn[t.id].add(domain, sign)
		}
	}
}

func (l *layout) countPod(p *pod, n *node, sign int) {
	for i, amount := range p.requests {
		l.used[n.id][i] += int64(sign) * amount
	}
	for _, b := range p.budgets {
		l.healthy[b.id] += sign
	}
	count := func(terms []*term, counts []domains) {
		for _, t := range terms {
			if domain, ok := l.domainOf(t.topology, n); ok {
				counts[t.id].add(domain, sign)
			}
		}
	}
	count(p.matches, l.matching)
	count(p.anti, l.repelling)
}

// misfit returns what would keep a pod off a node even if the cluster were empty, or zero.
func misfit(p *pod, n *node) Cause {
	switch {
	case !p.selected.has(n):
		return NodeSelector
	case !p.tolerated.has(n):
		return Taint
	case slices.ContainsFunc(p.volumes, func(v volume) bool { return !v.nodes.has(n) }):
		return VolumeAffinity
	case short(p, n, nil) >= 0:
		return NodeTooSmall
	}
	return 0
}

func (c *cluster) fitsAny(p *pod, nodes []*node) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return misfit(p, n) == 0 })
}

// filter returns what keeps a pod off a node now, or zero. It follows the scheduler's default filters.
func (l *layout) filter(p *pod, n *node) Cause {
	if cause := misfit(p, n); cause != 0 {
		return cause
	}
	switch {
	case short(p, n, l.used[n.id]) >= 0:
		return Resources
	case len(p.ports) > 0 && l.portTaken(p, n) != nil:
		return HostPort
	case l.lonely(p, n):
		return PodAffinity
	case l.repelled(p, n) != nil:
		return AntiAffinity
	case l.skewed(p, n) != nil:
		return Spread
	}
	return 0
}

// short returns the resource of which a node has too little left for a pod, or -1.
func short(p *pod, n *node, used amounts) int {
	if n.allocatable == nil { // the node has not said
		return -1
	}
	for i, amount := range p.requests {
		if amount > 0 && amount > n.allocatable.of(i)-used.of(i) {
			return i
		}
	}
	return -1
}

func (l *layout) portTaken(p *pod, n *node) *api.HostPort {
	for _, other := range l.hosted[n.id] {
		for i, port := range p.ports {
			if slices.ContainsFunc(other.ports, port.Conflicts) {
				return &p.ports[i]
			}
		}
	}
	return nil
}

// lonely reports whether a node lacks the company that a pod requires. The first of a group may go anywhere.
func (l *layout) lonely(p *pod, n *node) bool {
	accompanied, first := true, true
	for _, t := range p.affinity {
		domain, ok := t.topology.domainOf(n)
		if !ok {
			return true
		}
		accompanied = accompanied && l.matching[t.id][domain] > 0
		first = first && len(l.matching[t.id]) == 0 && slices.Contains(p.matches, t)
	}
	return !accompanied && !first
}

// repelled returns a term of anti-affinity, the pod's or another's, that keeps it off a node.
func (l *layout) repelled(p *pod, n *node) *term {
	find := func(terms []*term, counts []domains) *term {
		for _, t := range terms {
			if domain, ok := n.Labels[t.topology.label]; ok && counts[t.id][domain] > 0 {
				return t
			}
		}
		return nil
	}
	if t := find(p.anti, l.matching); t != nil {
		return t
	}
	return find(p.matches, l.repelling)
}

// skewed returns a spread constraint that a pod would break on a node.
func (l *layout) skewed(p *pod, n *node) *spread {
	for i, s := range p.spread {
		domain, ok := s.topology.domainOf(n)
		count := l.matching[s.id][domain]
		if slices.Contains(p.matches, s.term) {
			count++
		}
		if !ok || (count > s.maxSkew && count-l.least(s) > s.maxSkew) {
			return &p.spread[i]
		}
	}
	return nil
}

// least is the number of pods in a constraint's emptiest domain.
func (l *layout) least(s spread) int {
	counts, all := l.matching[s.id], len(l.nodesIn[s.topology.id])
	if len(counts) < all || all < s.minDomains {
		return 0
	}
	least := math.MaxInt
	for _, n := range counts {
		least = min(least, n)
	}
	return least
}

// load is how full a node would be with a pod, as the scheduler scores it.
func (l *layout) load(p *pod, n *node) float64 {
	load := float64(len(l.hosted[n.id])) / 1000
	for i := range 2 { // processor and memory
		load += float64(l.used[n.id][i]+p.requests.of(i)) / float64(max(n.allocatable.of(i), 1))
	}
	return load
}
