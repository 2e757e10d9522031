# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # common.sh comes first
# Unpacks Debian packages of any release and architecture, as any user, with
# an apt state of its own. The machine's dpkg is not touched.

# archive_uri SUFFIX: where this machine's apt finds its release's SUFFIX suite.
archive_uri() {
	local codename
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	grep -qx ID=debian /etc/os-release || return 0
	# shellcheck disable=SC2016 # apt's own variables
	apt-get indextargets --no-release-info --format '$(REPO_URI)' \
		"Release: $codename$1" 'Component: main' | sed -n 1p
}

# debian_open SUITE ARCH: points apt-get and apt-cache, in this shell, at SUITE.
debian_open() {
	local suite=$1 arch=$2 release=${1%-backports} main security=
	local source='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	command -v apt-get >/dev/null || die "fetching Debian's ARM64 packages needs apt"
	main=${DEBIAN_MIRROR:-$(archive_uri '')}
	# Debian 11's security archive lists files that it no longer has.
	[ "$release" = bullseye ] || security=$(archive_uri -security)
	[ -n "$main" ] || die "apt knows no Debian archive here: set DEBIAN_MIRROR to the address of one"

	apt_dir=$(mktemp -d "$cache/apt.XXXXXX")
	trap 'rm -rf "$apt_dir"' EXIT
	mkdir -p "$apt_dir"/{lists/partial,archives/partial,none}
	: >"$apt_dir/status"
	{
		echo "$source $main $release main"
		[ -z "${WITH_SOURCES-}" ] || echo "${source/deb/deb-src} $main $release main"
		[ "$suite" = "$release" ] || echo "$source $main $suite main"
		[ -z "$security" ] || echo "$source $security $release-security main"
	} >"$apt_dir/sources.list"
	cat >"$apt_dir/apt.conf" <<-END
		Dir::State "$apt_dir";
		Dir::State::status "$apt_dir/status";
		Dir::Cache "$apt_dir";
		Dir::Etc::SourceList "$apt_dir/sources.list";
		Dir::Etc::SourceParts "$apt_dir/none";
		Dir::Etc::Preferences "$apt_dir/preferences";
		Dir::Etc::PreferencesParts "$apt_dir/none";
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	END
	printf 'Package: linux-*\nPin: release n=%s-backports\nPin-Priority: 600\n' \
		"$release" >"$apt_dir/preferences"
	debian apt-get -qq update
}

debian() {
	"$1" -c "$apt_dir/apt.conf" "${@:2}"
}

# debian_closure PACKAGE...: the packages and all that they depend on.
debian_closure() {
	debian apt-get -s install "$@" | awk '$1 == "Inst" { print $2 }'
}

# debian_unpack DIR PACKAGE...
debian_unpack() {
	local dir=$1 deb link
	shift
	(cd "$apt_dir/archives" && debian apt-get -qq download "$@")
	for deb in "$apt_dir"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$dir"
		rm "$deb"
	done
	# An absolute link would lead out of the folder, into this machine.
	find "$dir" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$dir$(readlink "$link")" "$link"
	done
}

# use_own_loader DIR FINAL: programs from a newer Debian need its C library, so each one in DIR is
# started through that library's loader. FINAL is the name that DIR has when they run.
use_own_loader() {
	local dir=$1 final=$2 program libs
	libs=$final/usr/lib/$(gcc -dumpmachine)
	find "$dir/usr" -type f -executable \( -path "$dir/usr/bin/*" -o -path "$dir/usr/libexec/*" -o \
		-path "$dir/usr/lib/linux-kbuild-*" \) | while read -r program; do
		readelf -l "$program" 2>/dev/null | grep 'program interpreter' >/dev/null || continue
		[[ $program != *.so* ]] || continue
		mv "$program" "$program.elf"
		cat >"$program" <<-END
			#!/bin/sh
			exec "$libs"/ld-linux-*.so.? --library-path "$libs" --argv0 "\$0" \\
			"$final${program#"$dir"}.elf" "\$@"
		END
		chmod +x "$program"
	done
}
