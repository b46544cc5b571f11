# shellcheck shell=bash
# Sourced by every script. They run from the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { printf '%s\n' "$*" >&2; }

die() {
	say "$*"
	exit 1
}

have() { command -v "$1" >/dev/null; }

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		die "This needs root, and there is no sudo: $*"
	fi
}

apt_as_root() {
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 "$@"
}

# make_scratch makes $scratch, a temporary folder that goes when the script ends.
make_scratch() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
}

apt_install() {
	have apt-get || die "Install this system's equivalent of these Debian packages: $*"
	say "Installing $*"
	# One broken third-party source fails the update, yet need not stop the install.
	apt_as_root update || say "Not every package list could be updated."
	apt_as_root install --no-install-recommends "$@"
}
