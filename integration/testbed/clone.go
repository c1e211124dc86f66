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
	var all struct{ KVs []pair }
	must(t, s.callEtcd(t.Context(), "range", map[string][]byte{"key": []byte("/registry/"), "range_end": []byte("/registry0")}, &all), "reading etcd")
	stored := slices.DeleteFunc(all.KVs, func(p pair) bool { return !bytes.Contains(p.Key, []byte("/"+original)) })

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
