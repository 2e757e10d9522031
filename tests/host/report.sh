# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2034,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc report: symbols, exports, and traces that are old, cut or damaged.
. tests/host/marked/build.sh

top=$PWD

leaf_has_its_line() {
	line=$(grep -n -A1 '^static void leaf' "$marked/calls.c" | sed -n '2s/-.*//p')
	holds ".functions[] | select(.name == \"leaf\") | (.file | endswith(\"marked/calls.c\")) and .line == $line"
}

test_dwarf_2_to_5_from_both_compilers() {
	for COMPILER in gcc clang; do
		for options in '-gdwarf-2 -no-pie' -gdwarf-3 '-gdwarf-4 -gz' -gdwarf-5; do
			build calls.c calls $options
			profile ./calls leaves 1
			leaf_has_its_line
		done
	done
}

test_separate_debug_files_and_sysroot() {
	build calls.c calls
	objcopy --only-keep-debug calls calls.debug
	objcopy --strip-all --add-gnu-debuglink=calls.debug calls
	profile ./calls leaves 1
	leaf_has_its_line
	id=$(readelf -n calls | sed -n 's/.*Build ID: \(..\)/\1\//p')
	install -D calls.debug "root/usr/lib/debug/.build-id/$id.debug"
	install -D calls "root$PWD/calls"
	rm calls.debug
	exits 0 pmcyc report --json
	warns no-symbols
	rm calls
	exits 0 pmcyc report --json
	warns missing
	exits 0 pmcyc report --json --sysroot root
	leaf_has_its_line
}

test_without_dwarf_it_names_the_flag() {
	build calls.c calls -g0
	profile ./calls leaves 1
	calls leaf 1
	# Only the wide table has source lines.
	exits 0 pmcyc report --wide
	has "$err" 'build it with -g'
}

test_changed_binary_gets_no_names() {
	for id in sha1 none; do
		build calls.c calls -Wl,--build-id=$id
		profile ./calls leaves 1
		calls leaf 1
		build calls.c calls -Wl,--build-id=$id -Dleaf=twig -O1
		exits 0 pmcyc report --json
		warns changed
		holds 'all(.functions[]; .name | startswith("calls+0x"))'
	done
}

test_names_stay_text_in_every_export() {
	flamegraph=$(scripts/sysroot --native --bare libdevel-nytprof-perl)
	build calls.c calls
	odd='a"<b>&]]>;c\é'
	profile ./calls regions "$odd" "$(printf 'two\nlines\377')"
	is "$(printf '%s\n' "$out" | jq -r '.functions[].name' | grep -cxF "$odd")" 1
	exits 0 pmcyc report --format trace-event
	is "$(printf '%s\n' "$out" | jq -r '.traceEvents[].name' | grep -xF "$odd" | uniq)" "$odd"
	holds '[.traceEvents[] | select(.ts)] | map(.ts) == (map(.ts) | unique) and
		(reduce .[] as $e ([]; if $e.ph == "B" then . + [$e.name] elif .[-1] == $e.name then .[:-1] else error end)) == []'
	pmcyc report --format svg -o flame.svg
	has "$(xmllint --xpath 'string(/*)' flame.svg)" "$odd"
	pmcyc report --format folded -o folded
	exits 1 grep -av '^main[^ ].* [1-9][0-9]*$\|^main [1-9][0-9]*$' folded
	perl "$(find "$flamegraph" -name flamegraph.pl -print -quit)" folded >theirs.svg
	grep -q '>outer (' theirs.svg
}

test_cut_and_damaged_traces() {
	build calls.c calls
	profile ./calls leaves 3000
	head -c 40000 pmcyc.trace >cut.trace
	exits 0 pmcyc report --json cut.trace
	warns cut
	holds '.functions[] | select(.name == "leaf") | .calls > 100 and .calls < 3000'
	printf 'damage' | dd of=pmcyc.trace bs=1 seek=20001 conv=notrunc 2>/dev/null
	exits 0 pmcyc report --json
	holds 'any(.warnings[]; .code == "damaged") and .calls > 1000 and .calls < 3000'

	head -c 50 cut.trace >short
	refuses 1 'short: the trace is cut off in its header' pmcyc report short
	refuses 1 'not a trace' pmcyc report calls
	cp cut.trace timing
	printf 'x' | dd of=timing bs=1 seek=81 conv=notrunc 2>/dev/null
	refuses 1 'header is damaged' pmcyc report timing
	printf '\5' | dd of=cut.trace bs=1 seek=8 conv=notrunc 2>/dev/null
	refuses 1 'format 5' pmcyc report cut.trace
}

test_deep_recursion_is_bounded() {
	build calls.c calls
	profile ./calls deep 5000
	calls descend 5001
	warns deep
	holds '(.tree | length) == 1024'
	pmcyc report --format folded -o folded
	pmcyc report --format svg -o flame.svg
}

# Recorded on ARM64 with the module. Every later release must give the same.
test_format_1_opens_whole() {
	exits 0 pmcyc report --json tests/host/marked/format-1.trace
	holds '.source == "module" and (.functions | map({(.name): .calls}) | add | .outer == 1 and .first == 2)'
	holds '.functions[] | select(.name == "outer") | .total_cycles == 32319 and (.total_ns / 32319 - 1 | fabs) < 0.002'
	holds '.calls == 612 and [.warnings[].code] == ["missing"]'
}

test_format_2_which_no_release_wrote_is_refused() {
	cp tests/host/marked/format-3.trace "$scratch/trace"
	printf '\2' | dd of="$scratch/trace" bs=1 seek=8 conv=notrunc status=none
	refuses 1 'format 2, which no release wrote' pmcyc report "$scratch/trace"
}

# Both were recorded on ARM64 with the module.
test_format_3_opens_whole() {
	exits 0 pmcyc report --json tests/host/marked/format-3.trace
	holds '.calls == 104 and .command == "./hazards serve 20" and .left_out == null and .tree[0].total_cycles == 27775'
	exits 0 pmcyc report --json --slowest 1 tests/host/marked/format-3.trace
	holds '.slowest[0].cpu == 0'
	exits 0 pmcyc report --json tests/host/marked/format-3-filtered.trace
	holds '.calls == 24 and .left_out.skipped == 20 and .left_out.deeper == 60 and .tree[0].total_cycles == 29934'
}

# With the recorder that the static build carries inside.
test_guests_trace_opens_here() {
	cd "$scratch" || exit
	"$top/tests/vm/run" --add "$top/build/guest/calls" 'rm -r /usr/lib/pmcyc; insmod pmcyc.ko; pmcyc record ./calls leaves 9; cat pmcyc.trace' >trace
	exits 0 pmcyc report --json --sysroot "$top/build/guest" trace
	calls leaf 9
	leaf_has_its_line
}
