# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced by every script that runs on the build machine.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${PMCYC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmcyc}
export top cache

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

usage_error() {
	say "$@"
	exit 2
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "this needs root, and sudo is not installed; as root, run: $*"
	fi
}

# cached NAME COMMAND...: prints the cache folder NAME, which "COMMAND... DIR"
# fills on first use. It appears by rename, so a cut download is never used.
cached() (
	local dir=$cache/$1
	shift
	mkdir -p "$cache"
	exec 9>"$dir.lock"
	flock 9
	if [ ! -d "$dir" ]; then
		rm -rf "$dir.part"
		mkdir "$dir.part"
		"$@" "$dir.part" >&2
		mv "$dir.part" "$dir"
	fi
	echo "$dir"
)

# A short name for a list of words, so that a changed list is fetched anew.
digest() {
	echo "$*" | sha256sum | cut -c1-8
}
