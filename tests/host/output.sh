# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# What people read: tables that fit a terminal, warnings only where they matter, and pictures.
. tests/host/marked/build.sh

examples=$PWD/Documentation/examples

# on_terminal WIDTH COMMAND...: leaves all that it printed in $out, and fails if a line is wider.
on_terminal() {
	width=$1
	shift
	# A slow command shows its progress, and erases that line again. The user sees only what follows.
	out=$(script -qec "stty cols $width; $*" /dev/null | sed 's/.*\r\x1b\[K//' | tr -d '\r')
	[ "$(echo "$out" | wc -l)" -gt 2 ] || fail "$* printed only: $out"
	# A compiler's flag stands alone on its line and is never broken, so that it can be copied.
	is "$(echo "$out" | grep -v '^ *-finstrument-functions-exclude' | LC_ALL=C.UTF-8 grep -E "^.{$width}.")" ''
}

record_long_names() {
	COMPILER=g++ build long-names.cpp long-names "$@"
	exits 0 pmcyc record -e page-faults,minor-faults,major-faults,context-switches ./long-names
}

test_reports_fit_any_terminal() {
	record_long_names
	for width in 80 100 132; do
		for options in --tree --threads '--slowest 2' '--histogram \*' '--compare pmcyc.trace' ''; do
			on_terminal $width pmcyc report $options
		done
	done
	on_terminal 80 pmcyc report
	has "$out" '--wide shows them'
	echo "$out" | grep -qE '^function +calls +self'
	echo "$out" | grep -qE '^(\w+::)*insert_or_update +200 '
	# The events that did not fit go on in a second table.
	has "$out" context-switches
	exits 0 env COLUMNS=80 pmcyc report --wide
	has "$out" 'storage_engine::write_ahead_log::Table<std::'
	has "$out" 'raw total'
	# The longest name has over 1,000 characters, and does not push the other rows' figures away.
	echo "$out" | grep -qE '^main {1,90}1 '
}

test_help_and_the_other_commands_fit() {
	on_terminal 80 pmcyc --help
	is "$(echo "$out" | awk '/^  [a-z]/ { print $1; exit }')" calibrate
	[ "$(echo "$out" | grep -c ':$')" -ge 4 ]
	for command in $(echo "$out" | awk '/^  [a-z]/ { print $1 }'); do
		on_terminal 80 pmcyc $command --help
	done
	on_terminal 80 'pmcyc status || :'
	on_terminal 80 pmcyc calibrate --warm-up 0
	on_terminal 80 pmcyc calibrate --warm-up 0 --watch --count 2 --interval 0.01
	on_terminal 80 pmcyc jitter --duration 0.1
	on_terminal 80 pmcyc caches
	on_terminal 80 'pmcyc selftest --timing || :'
	on_terminal 80 pmcyc events stall
}

test_wide_is_taken_wherever_help_offers_it() {
	for command in $(pmcyc --help | awk '/^  [a-z]/ { print $1 }'); do
		pmcyc $command --help | grep -q -- '^  --wide' || continue
		refuses 2 "has no option '--wrong'" pmcyc $command --wide --wrong
		tried="${tried-} $command"
	done
	has "$tried" ' compare'
}

test_a_search_finds_every_event_with_the_word_in_its_name() {
	exits 0 pmcyc events --json stall
	holds '["stall", "stall_frontend", "stall_backend", "stall_slot", "stall_backend_mem"] - [.events[].name] == [] and
		(.events | map(.code) | length == (unique | length))'
	exits 0 pmcyc events --json page_fault
	holds 'any(.events[]; .name == "page-faults")'
}

test_a_suite_has_one_line_for_each_benchmark() {
	cd "$scratch" || exit
	cc -O2 -I"$include" -DEVICTION_BYTES=65536 -o suite "$examples/suite.c"
	on_terminal 80 ./suite
	is "$(echo "$out" | sed '1d; /^$/,$d' | wc -l)" "$(./suite --list | wc -l)"
	echo "$out" | grep -qE '^checksum_warm/[0-9]+ .* [0-9.]+ [MG]B/s'
	echo "$out" | grep -qE '^mix_throughput .* [0-9.]+ [MG] items/s'
	is "$(echo "$out" | grep -c '^\[c\] estimated')" 1
	./suite --json --filter mix >old.json
	jq '.benchmarks[0] |= (.ns |= map_values(3 * .) | .cycles |= map_values(3 * .))' old.json >new.json
	on_terminal 80 'pmcyc compare --fail-above 2% --plot changes.svg old.json new.json || :'
	echo "$out" | grep -qE '^mix_latency .* slower by over 2%$'
	is "$(grep -c "class='regression'" changes.svg)" 1
	has "$(grep "class='subject'" changes.svg)" "Linux $(uname -r)"
	# Each tick is 1, 2 or 5 times a power of ten from the last.
	sed -n "/class='regression'/,/class='old'/s/.*class='tick'[^>]*>\([0-9.]*\).*/\1/p" changes.svg |
		awk 'NR > 1 { step = sprintf("%e", $1 - last); if (step !~ /^[125]\.0000/) exit 1 } { last = $1 } END { exit NR < 3 }'
}

test_missing_dwarf_is_mentioned_only_beside_source_lines() {
	record_long_names -g0
	for options in '--slowest 1' '--histogram main' '--compare pmcyc.trace' ''; do
		exits 0 pmcyc report $options
		is "$(echo "$err" | grep -c DWARF)" 0
		is "$(echo "$err" | sort | uniq -d)" ''
	done
	exits 0 pmcyc report --wide
	is "$(echo "$err" | grep -c DWARF)" 1
}

test_pictures_name_the_machine_and_the_command() {
	record_long_names
	pmcyc report --format svg -o flame.svg
	pmcyc report --histogram main --plot times.svg
	pmcyc calibrate --warm-up 20ms --plot rates.svg
	pmcyc jitter --duration 0.1 --plot stalls.svg
	for picture in 'flame ./long-names' 'times ./long-names' 'rates pmcyc calibrate' 'stalls pmcyc jitter'; do
		xmllint --noout "${picture%% *}.svg"
		has "$(grep "class='subject'" "${picture%% *}.svg")" ">${picture#* }"
		has "$(grep "class='subject'" "${picture%% *}.svg")" "Linux $(uname -r | cut -c1-4)"
	done
	lines=$(grep -c "class='ramp'" rates.svg)
	is "$(grep -o "class='ramp' stroke='[^']*'" rates.svg | sort -u | wc -l)" "$lines"
	[ "$lines" -gt 12 ] || is "$(grep -c "class='label'" rates.svg)" "$lines"
}
