#!/usr/bin/env bash
# Takes one cluster to a version, hop by hop, and stops at the first thing in the
# way. Run it again to go on from where it stopped.
#
#   upgrade.sh NAMESPACE CLUSTER VERSION
set -euo pipefail

usage="usage: upgrade.sh NAMESPACE CLUSTER VERSION"
namespace=${1:?$usage} cluster=${2:?$usage} goal=${3:?$usage}

# Pinned, so that a login to something else cannot redirect a later hop.
on=(-n "$namespace" --context "$(kubectl config current-context)")
vks() { kubectl vks "$@" "$cluster" "${on[@]}"; }
clean() { vks preflight --check "$1" --fail-on warning >/dev/null; }

vks path --to "$goal"
hops=$(vks path --to "$goal" -o jsonpath='{range .clusters[0].hops[*]}{.release} {.version} {.underWay}{"\n"}{end}')

while read -r -u 3 release version under_way; do
	[ -n "$release" ] || continue
	echo "== $release"

	# A fix exits 3 if it leaves something. Whether that stops this hop is for preflight to say.
	clean pinniped-drain || vks drainrule pinniped --yes || [ $? -eq 3 ]
	clean managed-fields || vks managedfields clean --yes || [ $? -eq 3 ]

	if [ "$under_way" != true ]; then
		vks preflight --to "$release"
		# If the Cluster lives in git, commit this version there instead.
		kubectl patch clusters.cluster.x-k8s.io "$cluster" "${on[@]}" --type merge \
			-p "{\"spec\":{\"topology\":{\"version\":\"$version\"}}}"
	fi
	vks wait --for "$release"
done 3<<<"$hops"
