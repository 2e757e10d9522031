# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Finding the one slow call: record's filters, and report's lists, marks and comparisons.
. tests/host/marked/build.sh

# left_out SKIPPED DEEPER FASTER
left_out() {
	warns filtered
	holds ".left_out | [.skipped, .deeper, .faster, .for_size] == [$1, $2, $3, 0]"
}

test_slowest_call_is_found_and_explained() {
	build hazards.c hazards
	profile taskset -c 0 ./hazards serve 1000
	holds '.functions[] | select(.name == "handle") | .max_ns > 1.9e8 and .disturbed_calls >= 1'
	cp hazards handle
	for words in handle 'handle pmcyc.trace' 'pmcyc.trace handle' '--function han*'; do
		set -f
		exits 0 pmcyc report --json --slowest 3 $words
		holds '.slowest | length == 3 and map(.ns) == (map(.ns) | sort | reverse) and (.[0] |
			.path == ["main", "serve", "handle"] and .ns > 1.9e8 and .off_cpu_ns > 0.9 * .ns and .disturbed and
			.cpu == 0 and .thread == "hazards" and .start_ns > 0 and (.callees | map([.name, .calls])) == [["nap", 1], ["leaves", 1]] and
			(.self_ns + .callees[0].ns + .callees[1].ns - .ns | fabs) < 0.001 * .ns)'
	done
	exits 0 pmcyc report --slowest 4
	has "$out" 'main > serve > handle > nap'
	has "$out" 'handle (1000 calls)'
	refuses 1 "matches 'handel'" pmcyc report --slowest 1 handel
}

test_skip_and_depth() {
	build hazards.c hazards
	profile --skip 'lea[v]es' --skip serve ./hazards serve 20000
	paths_are 'main/handle/leaf=60000 main/handle/nap=1 main/handle=20000 main/last_words/leaf=1 main/last_words=1 main=1'
	left_out 20001 0 0
	profile --depth 2 ./hazards serve 1000
	paths_are 'main/last_words=1 main/serve=1 main=1'
	left_out 0 5002 0
	holds '.functions[] | select(.name == "serve") | .self_ns > 1.9e8 and .disturbed_calls == 1'
	profile --depth 9 ./hazards busy
	calls leaf 600000
	build calls.c calls
	profile --skip leaves ./calls regions a b
	paths_are 'main/regions/outer/a/leaf=200 main/regions/outer/a=1 main/regions/outer/b/leaf=200 main/regions/outer/b=1 main/regions/outer/open_region=2 main/regions/outer=1 main/regions=1 main=1'
}

test_slower_than_keeps_such_calls_with_their_paths() {
	build hazards.c hazards
	profile --slower-than 190ms ./hazards serve 50000
	paths_are 'main/serve/handle/nap=1 main/serve/handle=1 main/serve=1 main=1'
	left_out 0 0 250001
	[ "$(wc -c <pmcyc.trace)" -lt 10000 ]
	exits 0 pmcyc report --json --slowest 1 handle
	holds '.slowest[0] | .path == ["main", "serve", "handle"] and .off_cpu_ns > 1.8e8'
}

test_sizes() {
	build hazards.c hazards
	for option in --max-size --last; do
		profile $option 200k ./hazards serve 50000
		out=$(echo "$out" | jq ".size = $(wc -c <pmcyc.trace) | .names = [.functions[] | select(.calls > 0).name]")
		holds '.size <= 204800 and .size > 150000 and .calls + .left_out.for_size == 250005'
		holds "(.names | index(\"last_words\") != null) == (\"$option\" == \"--last\")"
		holds '.tree as $t | all($t[] | select(.name == "handle"); $t[.parent].name == "serve")'
		warns filtered
	done
	is "$(find . -name '.pmcyc*')" ''
	refuses 2 'the least is 64K' pmcyc record --last 100 true
	refuses 2 'expected a size' pmcyc record --max-size 5x true
	refuses 2 'expected a time' pmcyc record --slower-than 5 true
	refuses 2 'give one' pmcyc record --last 1M --max-size '1.5 GiB' true
}

test_sort_select_and_compare() {
	build hazards.c hazards
	profile ./hazards serve 100
	profile ./hazards serve 800
	exits 0 pmcyc report --json --sort calls
	holds '.functions[0].name == "leaf" and (.functions | map(.calls) | . == (sort | reverse))'
	exits 0 pmcyc report --json --sort name
	holds '.functions | map(.name) | . == sort'
	exits 0 pmcyc report --json --function 'l*s'
	holds '(.functions | map(.name) | sort) == ["last_words", "leaves"]'
	paths_are 'main/last_words/leaf=1 main/last_words=1 main/serve/handle/leaves/leaf=2400 main/serve/handle/leaves=800 main/serve/handle=800 main/serve=1 main=1'
	exits 0 pmcyc report --json --compare pmcyc.trace.old
	holds '.functions | map({(.name): .}) | add | [.handle.old.calls, .handle.new.calls, .nap.old, .nap.new.calls] == [100, 800, null, 1]'
	exits 0 pmcyc report --compare pmcyc.trace.old pmcyc.trace
	has "$(echo "$out" | grep nap)" new
}

test_flat_and_tree_agree_and_no_child_exceeds_its_parent() {
	build hazards.c hazards -O2
	for seed in 1 2 3 4 5 6; do
		[ $seed -le 4 ] && options='' || options='--skip east'
		profile $options ./hazards wander $seed
		holds '.tree as $t | def callers: if .parent then $t[.parent] | ., callers else empty end;
			($t | length) > 100 and all(.functions[]; . as $f | [$t[] | select(.name == $f.name)] |
				(map(.calls) | add) == $f.calls and (map(.self_cycles) | add) == $f.self_cycles and
				(map(select([callers.name] | index($f.name) | not) | .total_cycles) | add) == $f.total_cycles)'
		holds '.tree as $t | all($t | map(select(.parent)) | group_by(.parent)[]; $t[.[0].parent] as $p |
			(map(.total_cycles) | add) + $p.self_cycles == $p.total_cycles and (map(.total_ns) | add) <= $p.total_ns)'
	done
}

test_uncertain_figures_are_marked_and_the_advice_works() {
	build hot.c hot -O2
	profile ./hot
	holds '.functions | map({(.name): .}) | add | .hot.uncertain and .hot.total_uncertain and
		.hot.measured_total_cycles > 1.5 * .hot.total_cycles and .cold.uncertain == false'
	holds '.costly_marks | .functions[0].name == "mix" and .record_option == "--skip mix"'
	option=$(echo "$out" | jq -r .costly_marks.gcc_option)
	for format in flat tree svg; do
		exits 0 pmcyc report --format $format
		has "$out" '~ may be over 25% off'
	done
	has "$out" 'of ./hot<'
	build hot.c hot -O2 "$option"
	profile ./hot
	holds 'all(.functions[]; .name != "mix") and any(.functions[]; .name == "hot" and .uncertain == false)'
}
