# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Building for this machine with other distributions' default flags. tests/vm/debian-13 does so for ARM64.
. tests/distribution-flags.sh

# builds_and_records CFLAGS LDFLAGS
builds_and_records() {
	MAKEFLAGS='' exits 0 make -s -j"$(nproc)" O="$scratch/build" KDIR=/nonexistent CFLAGS="$1" LDFLAGS="$2"
	is "$err" ''
	cc -O2 -finstrument-functions -o "$scratch/hazards" tests/host/marked/hazards.c -pthread
	for case in jumps:5 vforks:3; do
		exits 0 "$scratch/build/pmcyc" record -o "$scratch/trace" "$scratch/hazards" ${case%:*}
		exits 0 "$scratch/build/pmcyc" report --json "$scratch/trace"
		holds ".functions[] | select(.name == \"leaf\") | .calls == ${case#*:}"
	done
	# The recorder times its own hooks through its procedure linkage table, as a program calls them.
	has "$(readelf -rW "$scratch/build/libpmcyc-record.so" | grep __cyg)" __cyg_profile_func_enter
}

test_fedoras_flags() {
	builds_and_records "$fedora_cflags" "$fedora_ldflags"
}

test_ubuntus_flags() {
	builds_and_records "$ubuntu_cflags" "$ubuntu_ldflags"
}
