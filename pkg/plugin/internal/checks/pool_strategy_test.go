package checks

import "testing"

func TestPoolStrategy(t *testing.T) {
	onDelete := strategy("type: OnDelete")
	verify(t, "pool-strategy", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "OnDelete", generations: every, want: "warning OnDelete", edit: onDelete, says: []string{"Pool np has the strategy OnDelete", "2 Machines"}},
		{name: "look-alike: no surge", want: "pass", edit: noSurge},
		{name: "look-alike: its Machines have been replaced", want: "pass", edit: all(onDelete, upgrade("v1.33.1"), moved("Machine/shop-np-*", "v1.33.1"))},
	})
}
