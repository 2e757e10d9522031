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
	echo "$out" | grep -qE '^ +[0-9.]+ ms +[0-9]+% +nap +1 call'
	has "$out" "($(date +%F) "
	exits 0 pmcyc report --json --slowest 4
	holds '.slowest | length == 4 and all(.name != "main" and .name != "serve" and .name != "nap") and (.[0] |
		.name == "handle" and .typical_ns < .ns / 1000 and (.dominant | map(.name)) == ["nap"] and (now - .time | . > 0 and . < 600))'
	refuses 1 "matches 'handel'" pmcyc report --slowest 1 handel
}

test_a_run_of_empty_bins_takes_one_row() {
	build hazards.c hazards
	profile ./hazards serve 200
	exits 0 pmcyc report --histogram handle
	is "$(echo "$out" | awk '$3 == "to" { sum += $6; empty = $6 ? 0 : empty + 1; if (empty > 2) print "empty:", $0 } END { print sum }')" 200
}

test_percentiles_cover_every_call_whatever_is_kept() {
	build hazards.c hazards
	for options in '' '--slower-than 100ms' '--last 64K' '--slower-than 1us --last 128K'; do
		profile $options ./hazards serve 20000
		calls handle 20000 leaf 60001 main 1
		holds '.functions[] | select(.name == "handle") | .covers_all_calls and .max_ns > 1.9e8 and .total_ns >= .max_ns and
			.p50_ns <= .p90_ns and .p90_ns <= .p99_ns and .p99_ns <= .p999_ns and .p999_ns < 1e8'
		exits 0 pmcyc report --json --histogram handle
		holds '.functions | length == 1 and ([.[0].histogram[].calls] | add == 20000 and .[-1] == 1)'
	done
	exits 0 pmcyc report --json --threads
	holds 'any(.warnings[]; .code == "kept-calls-only") and all(.functions[]; .covers_all_calls | not)'
	profile --last 64K ./hazards serve 20000
	exits 0 pmcyc report --json --threads
	holds 'any(.warnings[]; .code == "kept-calls-only")'
}

test_histogram_is_drawn() {
	build hazards.c hazards
	profile ./hazards serve 1000
	exits 0 pmcyc report --histogram handle --plot plot.svg
	has "$out" 'handle: 1000 calls'
	is "$(echo "$out" | awk '$3 == "to" { sum += $6 } END { print sum }')" 1000
	for part in histogram over-time; do
		[ "$(xmllint --xpath "count(//*[@class='$part']/*)" plot.svg)" -ge 2 ]
	done
	exits 0 pmcyc report --histogram handle --format svg
	is "$out" "$(cat plot.svg)"
	refuses 1 "matches 'handel'" pmcyc report --histogram handel
	refuses 2 'what --histogram shows' pmcyc report --plot plot.svg
}

test_latency_counts_and_writes_no_trace() {
	promtool=$(scripts/sysroot --native --bare prometheus)/usr/bin/promtool
	build hazards.c hazards
	exits 0 pmcyc latency --json -o lines --interval 50ms handle 'na?' -- ./hazards serve 30000
	out=$(cat lines)
	holds '([.[].functions[] | select(.name == "handle").calls] | add) == 30000 and length > 2 and (.[-1] | .last and
		(.functions | map([.name, .total.calls]) == [["handle", 30000], ["nap", 1]] and .[0].total.max_ns > 1.9e8))'
	exits 0 pmcyc latency -- ./hazards serve 10 handle
	has "$out" 'handle: 10 calls'
	exits 0 pmcyc latency --format prometheus -o metrics handle -- ./hazards serve 1000
	# shellcheck disable=SC2094 # the first "metrics" is promtool's command
	"$promtool" check metrics <metrics
	grep -x 'pmcyc_call_duration_seconds_bucket{function="handle",le="+Inf",writer="metrics"} 1000' metrics
	grep -x 'pmcyc_call_duration_seconds_bucket{function="handle",le="0.134217728",writer="metrics"} 999' metrics
	is "$(find . -name '*trace*')" ''
	refuses 2 'needs --pid' pmcyc latency handle
	refuses 2 'name a function' pmcyc latency --pid 1
}

test_duration_ends_the_recording_and_not_the_command() {
	build hazards.c hazards
	profile --duration 1ms sh -c './hazards serve 1000; ./hazards serve 1000 >/dev/null; echo ended'
	has "$printed" ended
	holds '([.functions[] | select(.name == "handle").calls] | add // 0) <= 1000'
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
	# A tally has a word for each different time that its calls took, so its size depends on the machine's noise.
	size=$(python3 "$marked/size-without-tallies.py" pmcyc.trace)
	[ "$size" -lt 3000 ] || fail "the trace has $size bytes besides its tallies"
	exits 0 pmcyc report --json --slowest 1 handle
	holds '.slowest[0] | .path == ["main", "serve", "handle"] and .off_cpu_ns > 1.8e8'
}

test_sizes() {
	build hazards.c hazards
	for option in --max-size --last; do
		profile $option 200k ./hazards serve 50000
		out=$(echo "$out" | jq ".size = $(wc -c <pmcyc.trace) | .names = [.functions[] | select(.kept_calls > 0).name]")
		holds '.size <= 204800 and .size > 150000 and .calls + .left_out.for_size == 250005'
		holds "(.names | index(\"last_words\") != null) == (\"$option\" == \"--last\")"
		holds '.tree as $t | all($t[] | select(.name == "handle"); $t[.parent].name == "serve")'
		# With --last, the figures still cover every call.
		warns "filtered$([ $option = --last ] || echo ' kept-calls-only')"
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
		has "$out" ' may be over 25% off'
	done
	# The machine's noise decides whether hot and mix keep a box, and whose share falls more.
	echo "$out" | grep -qE '>≈(hot|mix) has [0-9]+% of the measured cycles' || fail "$out"
	has "$out" '>./hot, on '
	has "$(pmcyc report --format folded 2>&1 >/dev/null)" '% of the measured cycles'
	build hot.c hot -O2 "$option"
	profile ./hot
	holds 'all(.functions[]; .name != "mix") and any(.functions[]; .name == "hot" and .uncertain == false)'
}
