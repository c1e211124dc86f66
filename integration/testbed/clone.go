package testbed

import (
	"bytes"
	"slices"
	"testing"
)

// CloneNamespace copies a namespace and all that is in it, straight in etcd: the
// API takes minutes to load a fleet. The name must appear nowhere by accident.
func (s *Server) CloneNamespace(t testing.TB, original string, copies ...string) {
	t.Helper()
	type pair struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	}
	type query struct {
		Key      []byte `json:"key"`
		End      []byte `json:"range_end,omitempty"`
		KeysOnly bool   `json:"keys_only"`
	}
	read := func(q query) []pair {
		var found struct{ KVs []pair }
		must(t, s.callEtcd(t.Context(), "range", q, &found), "reading etcd")
		return found.KVs
	}
	// All the values at once would be too large an answer.
	var stored []pair
	for _, p := range read(query{[]byte("/registry/"), []byte("/registry0"), true}) {
		if bytes.Contains(p.Key, []byte("/"+original)) {
			stored = append(stored, read(query{Key: p.Key})...)
		}
	}

	const perTransaction = 100 // etcd allows 128.
	for _, name := range copies {
		rename := func(b []byte) []byte { return bytes.ReplaceAll(b, []byte(original), []byte(name)) }
		for chunk := range slices.Chunk(stored, perTransaction) {
			var puts []map[string]pair
			for _, p := range chunk {
				puts = append(puts, map[string]pair{"request_put": {rename(p.Key), rename(p.Value)}})
			}
			must(t, s.callEtcd(t.Context(), "txn", map[string][]map[string]pair{"success": puts}, &struct{}{}), "writing "+name)
		}
	}
}
