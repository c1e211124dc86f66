{{- /* The source of the krew manifest. `make dist` fills it in, as dist/krew/vks.yaml. */ -}}
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: vks
spec:
  version: {{ .Version }}
  shortDescription: Check and fix upgrades of VKS clusters
  description: |
    Tells beforehand what will stall an upgrade of a vSphere Kubernetes Service
    (VKS) cluster, names the cause when one is stuck, and applies the safe
    fixes. Only the fixes write, and they show their plan and ask first.
  caveats: |
    Run it against the Supervisor's context:
      kubectl vks preflight -n VSPHERE_NAMESPACE

    krew cannot install tab completion. For that, save this shim as an
    executable file named kubectl_complete-vks, in a directory on your PATH:
      kubectl vks completion shim > ~/.krew/bin/kubectl_complete-vks
      chmod +x ~/.krew/bin/kubectl_complete-vks

    On Windows, see: kubectl vks completion --help
    There, scripts should call kubectl-vks directly, because kubectl turns
    every failing exit code into 1.
  platforms:
  {{- range .Archives }}
    - selector:
        matchLabels:
          os: {{ .OS }}
          arch: {{ .Arch }}
      uri: {{ printf "%q" .URL }}
      sha256: "{{ .SHA256 }}"
      bin: kubectl-vks{{ if eq .OS "windows" }}.exe{{ end }}
  {{- end }}
