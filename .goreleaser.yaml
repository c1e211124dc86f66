# The definition of a release. Run it through `make dist`: hack/release sets VERSION, COMMIT,
# DATE and TIMESTAMP, which GoReleaser cannot work out in a repository that has no tag or no remote.
version: 2
project_name: kubectl-vks

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/kubectl-vks
    binary: kubectl-vks
    # Keep this on one line: hack/release narrows it to PLATFORMS.
    targets: [darwin_amd64, darwin_arm64, linux_amd64, linux_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=false]
    ldflags:
      - -s -w
      - -X kubectl-vks/pkg/plugin.version={{ .Env.VERSION }}
      - -X kubectl-vks/pkg/plugin.commit={{ .Env.COMMIT }}
    mod_timestamp: "{{ .Env.TIMESTAMP }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    # Fixed owners and times, so that one commit gives one checksum.
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - src: LICENSE
        info: &text {owner: root, group: root, mode: 0644, mtime: "{{ .Env.DATE }}"}
      - src: plugins.yaml
        info: *text

checksum:
  name_template: checksums.txt
  algorithm: sha256

changelog:
  disable: true

release:
  disable: true
