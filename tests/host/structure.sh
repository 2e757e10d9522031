# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2046,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The boundaries that Documentation/contributing.md describes, and our copies of others' structures.

# absent PATTERN PATH...
absent() {
	exits 1 grep -rnE "$@"
}

test_tools_use_public_names_only() {
	private='\<(pmcyc|PMCYC)_\w*_\>|pmcyc/impl'
	# These share the headers' warm-up, their estimator of the rate, and their classifier of causes.
	exits 0 grep -rnE "$private" tools --exclude-dir=sampler --exclude='warm_up.[ch]' --exclude='speed.[ch]' --exclude='causes.[ch]'
	# The profiler has the interface of tap.h, and bare.[ch] stands in for the C library below that.
	is "$(echo "$out" | sed -E '/^tools\/trace\//s/(pmcyc|PMCYC)_(tap|TAP)_\w*|pmcyc\/impl\/tap\w*|pmcyc_recorder_mark_//g' |
		grep -E "$private" | grep -v 'record/bare\.[ch]:')" ''
}

test_library_never_prints_or_exits() {
	aarch64-linux-gnu-nm -uA $(objects build/static 'tools/lib tools/trace/attach tools/trace/collect tools/trace/patch tools/trace/report') >"$scratch/used"
	has "$(cat "$scratch/used")" ' U snprintf'
	absent ' U (stdout|stderr|printf|puts|putchar|perror|exit|abort)$' "$scratch/used"
}

# objects BUILD FOLDERS
objects() {
	find $2 -name '*.c' | sed "s|^|$1/|; s|c\$|o|"
}

# Prints "USER DEFINER" for each symbol that one of these object files takes from another.
uses() {
	aarch64-linux-gnu-nm -gA "$@" | awk '{ file = $1; sub(/:.*/, "", file) }
		$(NF - 1) == "U" { used[file, $NF]; next } { defined[$NF] = file }
		END { for (pair in used) { split(pair, p, SUBSEP); if (p[2] in defined) print p[1], defined[p[2]] } }'
}

# tsort fails on a circle, and names it.
has_no_circle() {
	[ "$(wc -l <"$1")" -gt 5 ]
	exits 0 tsort "$1"
}

# Each header compiles alone (headers.sh), so it can call only what it includes or declares. The
# declarations count too: an inline function declares the slow path that it calls.
test_no_circle_among_the_headers() {
	for header in include/*.h include/pmcyc/*.h* include/pmcyc/*/*.h; do
		sed -n 's/^#include "\(.*\)"/\1/p' $header | while read -r included; do
			echo $header "$(realpath --relative-to=. "${header%/*}/$included")"
		done
	done >"$scratch/uses"
	for header in include/pmcyc/impl/*.h; do
		for name in $(grep -ozP '\nPMCYC_\w+_ [^;{(]*\b\K\w+(?=\([^;{]*\);)' $header | tr '\0' ' '); do
			grep -lzP "\\nPMCYC_\\w+_ [^;{(]*\\b$name\\([^;{]*\\)\\n\\{" include/pmcyc/impl/*.h | sed "s|^|$header |"
		done
	done >"$scratch/calls"
	has "$(cat "$scratch/calls")" 'impl/span.h include/pmcyc/impl/span_slow.h'
	cat "$scratch/calls" >>"$scratch/uses"
	has_no_circle "$scratch/uses"
}

test_no_circle_of_calls_in_the_tool() {
	uses $(objects build/static 'tools/lib tools/trace/attach tools/trace/collect tools/trace/patch tools/trace/report') \
		$(objects build/static tools/pmcyc | grep -v preloads) build/arm64/tools/collectd/*.o >"$scratch/uses"
	has_no_circle "$scratch/uses"
}

# compile_each FOLDER: into $scratch, for a library that is built with no object files.
compile_each() {
	for source in "$1"/*.c; do
		aarch64-linux-gnu-gcc -D_GNU_SOURCE -Iinclude -Itools -c -o "$scratch/${source##*/}.o" "$source"
	done
}

test_no_circle_of_calls_in_the_dpdk_meter() {
	compile_each tools/dpdk
	uses "$scratch"/*.o >"$scratch/uses"
	has "$(cat "$scratch/uses")" meters.c.o
	exits 0 tsort "$scratch/uses"
}

test_no_circle_of_calls_in_the_module() {
	folder=$(dirname "$(tests/vm/module 6.12)")
	uses $(objects "$folder/.." kmod | grep -v '\.mod\.o') >"$scratch/uses"
	has_no_circle "$scratch/uses"
}

# empty.c is left out: it stands for the recorded program, and so calls the hooks as that does.
test_no_circle_of_calls_in_the_recorder() {
	compile_each tools/trace/record
	rm "$scratch/empty.c.o"
	uses "$scratch"/*.o >"$scratch/uses"
	has_no_circle "$scratch/uses"
}

# A mark saves no vector register, and may run inside any function of the C library.
test_recorder_uses_only_general_registers_and_never_prints() {
	aarch64-linux-gnu-objdump -d --no-show-raw-insn build/static/libpmcyc-record.so | grep -E '[[:space:]{][qvdsz][0-9]+[.,]' >"$scratch/vector"
	has "$(cat "$scratch/vector")" st1
	is "$(grep -cvE '\s(st1|ld1|str\sz[0-9]+,|ldr\sz[0-9]+,)\s' "$scratch/vector")" 0
	aarch64-linux-gnu-nm -Du build/static/libpmcyc-record.so >"$scratch/used"
	absent ' (.*printf|write|exit|memcpy|memset|mmap)@' "$scratch/used"
}

test_copies_of_the_kernels_structures_match() {
	for compiler in gcc aarch64-linux-gnu-gcc; do
		$compiler -D_GNU_SOURCE -Iinclude -Wall -Werror -o "$scratch/$compiler" tests/host/layouts/kernel.c
	done
	exits 0 "$scratch/gcc"
}

test_copies_of_dpdks_declarations_match() {
	dpdk=$(scripts/sysroot --bare libdpdk-dev libbsd-dev libmd-dev)/usr/include
	aarch64-linux-gnu-gcc -D_GNU_SOURCE -Iinclude -Itools -isystem $dpdk/dpdk -isystem $dpdk/aarch64-linux-gnu/dpdk -idirafter $dpdk \
		-idirafter $dpdk/aarch64-linux-gnu -include rte_config.h -Wall -Werror -fsyntax-only tests/host/layouts/dpdk.c
}

# Debian has ITT's headers only in the source of the libraries that use it.
test_copies_of_itts_structures_match() {
	itt=$(scripts/debian-source onetbb)/src/tbb/tools_api
	for compiler in gcc aarch64-linux-gnu-gcc; do
		$compiler -D_GNU_SOURCE -Itools -isystem "$itt" -Wall -Werror -fsyntax-only tests/host/layouts/itt.c
	done
}

test_guests_hold_every_tracepoint_that_the_module_hooks() {
	hooked=$(grep -ohE '\{ "[a-z_]+", on_' kmod/*.c | cut -d'"' -f2 | sort -u | xargs)
	has "$hooked" sched_switch
	is "$(sed -n "s/^hooked_tracepoints='\(.*\)'$/\1/p" tests/vm/guest.sh)" "$hooked"
}
