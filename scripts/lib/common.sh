# shellcheck shell=bash
#
# Sourced first by every script: moves to the top of the checkout, where the
# scripts stay, and loads the other pieces.

set -euo pipefail
umask 022
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

say() {
	printf '== %s\n' "$*" >&2
}

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

has() {
	command -v "$1" >/dev/null
}

version() {
	sed -n "s/^default_version = '\(.*\)'/\1/p" gpuq6.control
}

# Prints the comment that opens the running script.
usage() {
	sed -n '3,/^$/s/^# \{0,1\}//p' "scripts/${0##*/}"
}

source scripts/lib/packages.sh
source scripts/lib/stage.sh
source scripts/lib/cluster.sh
