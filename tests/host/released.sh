# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Source that was written against a release, and files that it stored.

PATH=$PWD/build/unit:$PATH
release=tests/released/b67f9c2
public='pmcyc.h pmcyc/bench.h pmcyc/clock.h pmcyc/convert.h pmcyc/events.h pmcyc/histogram.h pmcyc/open.h
	pmcyc/poll.h pmcyc/raw.h pmcyc/span.h pmcyc/trace.h pmcyc/uapi.h'

# keeps FUNCTION HEADER...: with today's headers, it prints every line that it prints with the release's.
keeps() {
	function=$1
	shift
	printf '#include <%s>\n' "$@" >"$scratch/user.c"
	[ -d "$scratch/include" ] || tar -C "$scratch" -xf $release/sources.tar.gz
	$function "$scratch/include" | sort -u >"$scratch/promised"
	$function include | sort -u >"$scratch/today"
	[ -s "$scratch/promised" ] || fail "$function printed nothing for $*"
	is "$(comm -23 "$scratch/promised" "$scratch/today")" ''
}

compile() {
	clang --target=aarch64-linux-gnu "$@" "$scratch/user.c"
}

public_names() {
	compile -I"$1" -E -dD -P | grep -oiE '\<pmcyc_\w*[a-z0-9]\>' | grep -v '_H$'
}

test_each_public_header_offers_the_same_names() {
	for header in $public; do
		keeps public_names $header
	done
}

constants() {
	compile -I"$1" -E -dM | grep -E '^#define PMCYC_\w*[A-Z0-9] [0-9]'
}

# Each public structure's size, and the offset of each of its own public fields.
layouts() {
	compile -I"$1" -fsyntax-only -Xclang -fdump-record-layouts-complete | awk '
		/^ *0 \| (struct|union) / { name = $4 ~ /^pmcyc_.*[^_]$/ ? $4 : "" }
		name && /\[sizeof=/ { print name, $2 }
		name && name != "pmcyc_clock" && /\|   [^ ]/ && !/_$/ { print name, $1, $NF }'
}

test_constants_and_structures_are_the_same() {
	keeps constants $public
	keeps layouts $public
	has "$(cat "$scratch/today")" 'pmcyc_span 8 ns'
}

test_its_examples_build_with_todays_headers() {
	tar -C "$scratch" -xf $release/sources.tar.gz
	for name in bench constant-time events latency loop regions; do
		aarch64-linux-gnu-gcc -D_GNU_SOURCE -Iinclude -Wall -Wextra -Werror -pthread -o "$scratch/$name" \
			"$scratch/Documentation/examples/$name.c"
	done
}

test_its_imported_list_opens_whole() {
	exits 0 pmcyc events --json --event-list $release/imported-list.json
	holds '([.events[] | [.name, .code]] | sort) == [["CPU_CYCLES", 17], ["TURN_LEFT", 64]]'
}
