# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc compare on Google Benchmark's JSON: made-up documents, and the files in Debian's source of that project.

PATH=$PWD/build/unit:$PATH

# process FILTER TIME...: one process's document, with a repetition for each time in ns, and aggregates.
process() {
	filter=$1
	shift
	echo "$@" | jq -s 'def row($time): {name: "BM_a/8", run_name: "BM_a/8", run_type: "iteration", repetitions: length,
			real_time: $time, cpu_time: ($time / 2), time_unit: "ns"};
		def aggregate($name; $time): row($time) + {name: "BM_a/8_\($name)", run_type: "aggregate", aggregate_name: $name};
		. as $all | (add / length) as $mean | {context: {executable: "./bench"}, benchmarks: [
			(.[] as $time | row($time)), aggregate("mean"; $mean), aggregate("median"; sort[length / 2 | floor]),
			aggregate("stddev"; map(pow(. - $mean; 2)) | add / ($all | length - 1) | sqrt)]} | '"$filter"
}

test_repetitions_aggregates_and_time_units() {
	cd "$scratch" || return
	process . 1000 1001 999 1002 998 >old
	process '.benchmarks[].time_unit = "us"' 1.1 1.101 1.099 1.102 1.098 >new
	process '.benchmarks |= map(select(.aggregate_name))' 1100 1101 1099 1102 1098 >aggregates
	process '.benchmarks[] |= del(.run_name, .run_type, .aggregate_name)' 1100 1101 1099 1102 1098 >early-version
	for new in new aggregates early-version; do
		exits 1 pmcyc compare --fail-above 5% --json old $new
		holds '[.warnings[].code] == ["few_processes"] and (.benchmarks | length == 1) and (.benchmarks[0] |
			.name == "BM_a/8" and .unit == "ns" and .new.runs == 5 and (.change_percent - 10 | fabs) < 0.01)'
	done
	exits 0 pmcyc compare --unit cpu_time --json old new
	holds '.benchmarks[0].new.median | round == 550'
	process '.benchmarks[0].time_unit = "fortnights"' 1 2 >odd
	refuses 2 "unknown time unit 'fortnights'" pmcyc compare old odd
	head -n 20 old >short
	refuses 2 'cut short' pmcyc compare old short
}

test_processes_are_runs_when_there_are_enough() {
	cd "$scratch" || return
	for time in 1000 1100 900; do
		process . $time $((time + 1)) $((time + 2))
	done >old
	exits 0 pmcyc compare --json old old
	holds '.warnings == [] and (.benchmarks[0] | .old.runs == 3 and .old.left_out == 0 and .high_percent > 20)'
}

test_adapters_cycles_are_used() {
	cd "$scratch" || return
	process '.benchmarks[] += {cycles: 100, spoiled: 0, other: "x"}' 1000 1200 900 | sed 's/"x"/NaN/' >old
	process '.benchmarks[] += {cycles: 110, spoiled: 0, other: "x"}' 1000 1200 900 | sed 's/"x"/-Infinity/' >new
	exits 1 pmcyc compare --fail-above 5% --json old new
	holds '.benchmarks[0] | .unit == "cycles" and (.change_percent | round) == 10'
	for change in '{cycles: 110, spoiled: 0, estimated: 1}' '{cycles: 110}'; do
		process ".benchmarks[] += $change" 1000 1200 900 >new
		exits 0 pmcyc compare --json old new
		holds '.benchmarks[0].unit == "ns"'
	done
	process '.benchmarks[] += {cycles: 100, spoiled: 1}' 1000 1200 900 >new
	exits 3 pmcyc compare --fail-above 5% old new
}

test_errors_fail_and_skips_pass() {
	cd "$scratch" || return
	process . 1 1 1 >old
	process '.benchmarks = [.benchmarks[0] + {error_occurred: true, error_message: "no disk"}]' 0 0 >failed
	exits 3 pmcyc compare --fail-above 5% old failed
	has "$out" 'no result: no disk'
	process '.benchmarks += [.benchmarks[0] + {run_name: "BM_b", skipped: true, skip_message: "no SVE"}]' 1 1 1 >skips
	exits 0 pmcyc compare --fail-above 5% skips skips
	has "$err" "'BM_b' was not judged: skipped"
}

test_public_result_files() {
	inputs=$(scripts/debian-source benchmark)/tools/gbench/Inputs
	for file in "$inputs"/test[123]*.json; do
		exits 0 pmcyc compare "$file" "$file"
	done
	exits 1 pmcyc compare --fail-above 5% --json "$inputs/test1_run1.json" "$inputs/test1_run2.json"
	out=$(echo "$out" | jq '.benchmarks | map({(.name): (.change_percent | round)}) | add')
	holds '.BM_SameTimes == 0 and .BM_2xSlower == 100 and .BM_10PercentFaster == -10 and .BM_100xSlower == 9900 and
		.BM_NotBadTimeUnit == -90 and (has("MyComplexityTest") | not)'
}
