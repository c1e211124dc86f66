package simulate

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/api"
)

// systemPaths are where a hostPath reaches the Node's own software, devices and logs, and not an application's data.
var systemPaths = []string{
	"/boot", "/dev", "/etc", "/lib", "/opt/cni", "/proc", "/run", "/sys", "/tmp", "/usr", "/bin", "/sbin",
	"/var/cache", "/var/log", "/var/run", "/var/tmp",
	"/var/lib/calico", "/var/lib/cni", "/var/lib/containerd", "/var/lib/csi", "/var/lib/docker", "/var/lib/kubelet",
}

// scratchWords are how people name a volume whose content is made again on each start.
var scratchWords = []string{
	"bin", "cache", "caches", "cert", "certs", "conf", "config", "configs", "envoy", "init", "log", "logs", "plugin", "plugins", "run",
	"scratch", "scripts", "secrets", "shm", "sock", "socket", "sockets", "temp", "tls", "tmp", "tools",
}

func isScratch(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(scratchWords, word) })
}

// LocalData says where a pod keeps data that is deleted with its Node's VM, such as "hostPath /data", or returns "".
// The volumes are by the namespace/name of their claims.
func LocalData(p *api.Pod, volumes map[string]*api.PersistentVolume) string {
	if p.OfNode() {
		return ""
	}
	emptyDir, hasClaim := "", false
	for _, v := range p.Spec.Volumes {
		switch v.Type {
		case api.ClaimVolume:
			hasClaim = true
			if volume := volumes[p.Namespace+"/"+v.ClaimName]; volume != nil && volume.IsOnNodeDisk() {
				return "local PersistentVolume " + volume.Name
			}
		case api.HostPathVolume:
			if holdsData(v) {
				return "hostPath " + v.Path
			}
		case api.EmptyDirVolume:
			if v.Medium == "" && !isScratch(v.Name) {
				emptyDir = cmp.Or(emptyDir, "emptyDir "+v.Name)
			}
		}
	}
	if hasClaim || p.Controller().Kind != api.StatefulSets.Name {
		return ""
	}
	return emptyDir
}

func holdsData(v api.PodVolume) bool {
	isDirectory := v.PathType == "" || strings.HasPrefix(v.PathType, string(corev1.HostPathDirectory))
	dir := path.Clean(v.Path)
	isSystem := slices.ContainsFunc(systemPaths, func(prefix string) bool { return strings.HasPrefix(dir+"/", prefix+"/") })
	return isDirectory && path.IsAbs(dir) && dir != "/" && !isSystem && !isScratch(v.Name) && !isScratch(path.Base(dir))
}
