# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Source that was written against a release, and files that it stored.

PATH=$PWD/build/unit:$PATH
releases='b67f9c2 44afa26'

# each_release COMMAND...: with the release's files in $release, its sources in $old, and its C headers in $public.
each_release() {
	for name in $releases; do
		echo "with $name:"
		release=tests/released/$name old=$scratch/$name
		mkdir "$old"
		tar -C "$old" -xf $release/sources.tar.gz
		# b67f9c2 kept private headers beside these. ffi.h cannot follow another header.
		public='pmcyc.h pmcyc/bench.h pmcyc/clock.h pmcyc/convert.h pmcyc/events.h pmcyc/histogram.h
			pmcyc/open.h pmcyc/poll.h pmcyc/raw.h pmcyc/span.h pmcyc/trace.h pmcyc/uapi.h'
		[ $name = b67f9c2 ] || public="$public pmcyc/pmu.h pmcyc/suite.h pmcyc/timebase.h"
		"$@"
	done
}

# keeps FUNCTION HEADER...: with today's headers, it prints every line that it prints with the release's.
keeps() {
	function=$1
	shift
	printf '#include <%s>\n' "$@" >"$scratch/user.c"
	$function "$old/include" | sort -u >"$scratch/promised"
	$function include | sort -u >"$scratch/today"
	[ -s "$scratch/promised" ] || fail "$function printed nothing for $*"
	is "$(comm -23 "$scratch/promised" "$scratch/today")" ''
}

compile() {
	clang --target=aarch64-linux-gnu "$@" "$scratch/user.c"
}

# The three names that are left out were local to private macros.
public_names() {
	compile -I"$1" -E -dD -P | grep -oiE '\<pmcyc_\w*[a-z0-9]\>' | grep -vE '_H$|^pmcyc_(first|reader|routines)$'
}

same_names() {
	for header in $public pmcyc/ffi.h; do
		[ ! -f "$old/include/$header" ] || keeps public_names $header
	done
}

test_each_public_header_offers_the_same_names() {
	each_release same_names
}

constants() {
	compile -I"$1" -E -dM | grep -E '^#define PMCYC_\w*[A-Z0-9] [0-9]'
}

# Each public structure's size, and the offset of each of its own public fields. The size may change
# where libpmcyc.so allocates the structure, as no binding then depends on it.
layouts() {
	compile -I"$1" -fsyntax-only -Xclang -fdump-record-layouts-complete | awk '
		/^ *0 \| (struct|union) / { name = $4 ~ /^pmcyc_[a-z_]*[a-z]$/ ? $4 : "" }
		name && name !~ /^pmcyc_(clock|bench|events|poll|poll_loop|poll_queue)$/ && /\[sizeof=/ { print name, $2 }
		name && name != "pmcyc_clock" && /\|   [^ ]/ && !/_$/ { print name, $1, $NF }'
}

same_constants_and_structures() {
	keeps constants $public
	keeps layouts $public
	has "$(cat "$scratch/today")" 'pmcyc_span 8 ns'
}

test_constants_and_structures_are_the_same() {
	each_release same_constants_and_structures
}

examples_build() {
	for example in "$old"/Documentation/examples/*.c; do
		case $example in *dpdk*) continue ;; esac
		aarch64-linux-gnu-gcc -D_GNU_SOURCE -Iinclude -Wall -Wextra -Werror -pthread -o "$scratch/example" "$example"
	done
}

test_its_examples_build_with_todays_headers() {
	each_release examples_build
}

list_opens() {
	exits 0 pmcyc events --json --event-list $release/imported-list.json
	holds '([.events[] | [.name, .code]] | sort) == [["CPU_CYCLES", 17], ["TURN_LEFT", 64]]'
}

test_its_imported_list_opens_whole() {
	each_release list_opens
}
