package api_test

import (
	"fmt"
	"runtime"
	"testing"

	"kubectl-vks/pkg/plugin/internal/api"
)

// typicalPod is made up. It takes the number of its ReplicaSet, and its own.
const typicalPod = `{"metadata": {"name": "app-%[1]d-%[2]d", "namespace": "shop", "labels": {"app": "app-%[1]d"},
	"ownerReferences": [{"kind": "ReplicaSet", "name": "app-%[1]d", "controller": true}]},
"spec": {"nodeName": "node-%[2]d", "serviceAccountName": "app-%[1]d",
	"containers": [{"name": "app", "image": "example.com/app:1", "env": [{"name": "MODE", "value": "fast"}],
		"ports": [{"containerPort": 8080, "protocol": "TCP"}], "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
		"livenessProbe": {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10, "timeoutSeconds": 1},
		"readinessProbe": {"httpGet": {"path": "/ready", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10, "timeoutSeconds": 1},
		"securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}}],
	"tolerations": [{"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300},
		{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}],
	"volumes": [{"name": "config", "configMap": {"name": "app"}}, {"name": "logs", "hostPath": {"path": "/var/log"}},
		{"name": "kube-api-access-%[2]d", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}]},
"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`

// BenchmarkDecodePods decodes 50,000 pods, five to a ReplicaSet.
func BenchmarkDecodePods(b *testing.B) {
	items := make([][]byte, 50_000)
	for i := range items {
		items[i] = fmt.Appendf(nil, typicalPod, i/5, i)
	}
	before := liveHeap()
	pods := make([]api.Object, len(items))
	for b.Loop() {
		var decoder api.Decoder
		for i, raw := range items {
			pod, err := decoder.Decode(api.Pods, raw, "v1")
			if err != nil {
				b.Fatal(err)
			}
			pods[i] = pod
		}
	}
	b.ReportMetric((liveHeap()-before)/(1<<20), "MiB-kept")
	runtime.KeepAlive(items)
	runtime.KeepAlive(pods)
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
