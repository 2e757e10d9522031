# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # the variables are run's
# Lays out the guest's files under $root.

# add_libraries FILE...: what these programs need, from the first of $sysroots to have it.
add_libraries() {
	local name found
	for name in $(aarch64-linux-gnu-readelf -d "$@" 2>/dev/null |
		sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
		[ ! -e "$root/lib/$name" ] || continue
		found=$(find_library "$name")
		[ -n "$found" ] || continue # the user may have added it
		cp -L "$found" "$root/lib/$name"
		add_libraries "$found"
	done
}

find_library() {
	local sysroot file
	for sysroot in "${sysroots[@]}"; do
		for file in "$sysroot"{,/usr}/lib/aarch64-linux-gnu/"$1"; do
			[ ! -e "$file" ] || { echo "$file" && return; }
		done
	done
}

# add_program FILE: into the guest's PATH.
add_program() {
	cp -L "$1" "$root/usr/bin"
	add_libraries "$1"
}

# add_file SYSROOT PATH: to the same place in the guest.
add_file() {
	mkdir -p "$root${2%/*}"
	cp -rL "$1$2" "$root$2"
	add_libraries "$1$2"
}

lay_out_base() {
	local base=${sysroots[0]} name
	mkdir -p "$root"/{bin,busybox,dev,etc,lib,proc,root,run,sys,tmp,usr/{bin,include},job}
	chmod 755 "$root"
	chmod 1777 "$root/tmp"
	cp "$top/tests/vm/init" "$root"
	cp "$base/bin/busybox" "$root/bin"
	ln -s busybox "$root/bin/sh"
	# Only the static build has su, but its shell prefers applets to real programs.
	cp "$("$top/scripts/sysroot" --bare busybox-static)/bin/busybox" "$root/bin/su"
	printf '%s:x:%d:%d::/tmp:/bin/sh\n' root 0 0 user 1000 1000 nobody 65534 65534 >"$root/etc/passwd"
	printf '%s:x:%d:\n' root 0 user 1000 nogroup 65534 >"$root/etc/group"

	for name in ld-linux-aarch64.so.1 lib{c,m,stdc++}.so.6 lib{gcc_s,rt}.so.1 libdl.so.2 \
		libpthread.so.0 libresolv.so.2; do
		cp -L "$(find_library "$name")" "$root/lib/$name"
	done
	# busybox's insmod tries twice when loading fails.
	add_program "$base/bin/kmod"
	for name in insmod rmmod lsmod modprobe modinfo depmod; do
		ln -s kmod "$root/usr/bin/$name"
	done
	# It starts in a third of the time that jq takes.
	add_program "$base/usr/bin/gojq"
	ln -s gojq "$root/usr/bin/jq"

	add_program "$top/build/static/pmcyc"
	install -D -t "$root/usr/lib/pmcyc" "$top"/build/static/libpmcyc-{record,dpdk}.so
	cp -r "$top/include/." "$root/usr/include"
}
