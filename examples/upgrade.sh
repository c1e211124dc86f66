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

# fix_if_found CHECK FIX... applies the fix only if the check has a finding.
fix_if_found() {
	local check=$1 report code=0
	shift
	report=$(vks preflight --check "$check" --fail-on warning) || code=$?
	case $code in
	0) ;;
	3)
		# A fix exits 3 if it leaves something. Whether that stops this hop is for preflight to say.
		vks "$@" --yes || [ $? -eq 3 ]
		;;
	*)
		printf '%s\n' "$report"
		echo "Stopped: the check $check could not be completed, so its fix was not applied." >&2
		exit "$code"
		;;
	esac
}

vks path --to "$goal"
hops=$(vks path --to "$goal" -o jsonpath='{range .clusters[0].hops[*]}{.release} {.version} {.underWay}{"\n"}{end}')

while read -r -u 3 release version under_way; do
	[ -n "$release" ] || continue
	echo "== $release"

	fix_if_found pinniped-drain drainrule pinniped
	fix_if_found managed-fields managedfields clean

	if [ "$under_way" != true ]; then
		vks preflight --to "$release" --fail-on risk
		# If the Cluster lives in git, commit this version there instead.
		kubectl patch clusters.cluster.x-k8s.io "$cluster" "${on[@]}" --type merge \
			-p "{\"spec\":{\"topology\":{\"version\":\"$version\"}}}"
	fi
	vks wait --for "$release"
done 3<<<"$hops"
