# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc compare, on stored results and changed copies of them.

PATH=$PWD/build/unit:$PATH
stored=$PWD/tests/host/results

# runs NAME FILTER FACTOR...: a run for each factor, with its figures scaled by that.
runs() {
	name=$1 filter=$2
	shift 2
	for factor; do
		jq -c --argjson by $factor "del(.process) | (.benchmarks[] | .cycles, .ns, .sample_cycles, .sample_ns)[] *= \$by | $filter" \
			"$stored/format-2.json"
	done >"$scratch/$name"
}

compares() {
	wanted=$1
	shift
	cd "$scratch" || return
	exits $wanted pmcyc compare "$@"
}

test_gate_goes_by_the_interval() {
	runs old . 0.998 1 1.002 0.999 1.001
	runs slow . 1.048 1.05 1.052 1.049 1.051
	runs near . 1.019 1.021 1.023 1.02 1.022
	runs noisy . 0.9 1.2 1.05 0.95 1.15
	compares 1 --fail-above 2% --json old slow
	holds '.warnings == [] and (.benchmarks[0] | .verdict == "slower" and .regression and
		(.change_percent - 5 | fabs) < 0.01 and (.low_percent - 4.655 | fabs) < 0.01)'
	has "$err" "'spin' is slower by over 2%"
	compares 0 old slow
	compares 0 --fail-above '2 %' --json old near
	holds '.benchmarks[0] | .verdict == "slower" and .change_percent > 2 and .low_percent < 2'
	compares 0 --fail-above 2% old noisy
	has "$out" 'no evidence'
	compares 0 --fail-above 0 slow old
	has "$out" faster
	compares 0 --fail-above 0% old old
}

test_missing_and_spoiled_are_named() {
	runs old . 1
	runs renamed '.benchmarks[0].name = "other"' 1
	runs more '.benchmarks += [.benchmarks[0] | .name = "extra"]' 1
	compares 3 --fail-above 2% old renamed
	has "$err" "'spin' was not judged: only in old"
	compares 0 --fail-above 2% old more
	has "$err" "'extra' was not judged: only in new"
	for fault in '.spoiled = true' '.below_noise = true' '.empty = true' '.cycles.median = 0' '{name, error: "out of memory"}'; do
		runs bad ".benchmarks[0] |= ($fault)" 1
		compares 3 --fail-above 2% --json old bad
		holds '.benchmarks[0] | .verdict == "spoiled" and .change_percent == null and (.note | length > 10)'
	done
	cat old >>bad
	compares 0 --fail-above 2% old bad
	has "$out" '1 of 2 new runs left out: no result: out of memory'
	runs none '.benchmarks = []' 1
	compares 3 --fail-above 2% none none
}

test_unlike_machines_warn() {
	runs old '.machine.governor = "performance"' 1
	runs new '.machine += {governor: "ondemand", kernel: "4", compiler: "tcc"} |
		.benchmarks[0] += {core: "M9", hz: 2e9, source: "timer", estimated: true}' 1
	compares 0 --json old new
	holds '[.warnings[].code] == ["few_runs", "unlike_source", "unlike_core", "unlike_governor", "unlike_kernel",
		"unlike_compiler", "unlike_speed"] and .benchmarks[0].unit == "ns"'
	compares 0 --json --unit cycles old new
	holds '.benchmarks[0].unit == "cycles"'
}

test_each_stored_format_compares() {
	compares 0 --json --plot plot.svg "$stored/format-1.json" "$stored/format-1.json"
	holds '[.benchmarks[] | [.name, .old.runs, .change_percent]] == [["sum", 2, 0], ["sum with modulo", 1, 0]]'
	xmllint --noout plot.svg
	runs new '.benchmarks[0].name = "sum with modulo"' 1
	compares 0 --json "$stored/format-1.json" new
	holds '.benchmarks[1].verdict == "faster"'
}

test_files_as_people_save_them() {
	runs clean . 1 1.01 1.02
	compares 0 --json clean clean
	result=$out
	mkdir folder
	split -l 1 clean folder/run-
	{ printf '\357\273\277make: {building}\n{"level": "info"} \377\0 {\n' && sed 's/^/12:00:01 /' clean && echo 'done {'; } >noise
	jq -S . clean | sed 's/$/\r/' >pretty
	jq -s . clean >array
	tr -d '\n' <clean >joined
	for saved in folder noise pretty array joined -; do
		exits 0 pmcyc compare --json $saved clean <joined
		is "$out" "$result"
	done
}

test_documents_of_one_process_are_one_run() {
	runs twice '.process = "7-100"' 1 2
	compares 0 --json twice twice
	holds '[.benchmarks[] | [.name, .old.runs]] == [["spin", 1], ["spin (2)", 1]]'
}

test_unreadable_is_no_regression() {
	runs good . 1
	cd "$scratch" || return
	{ cat good && head -c 300 good; } >cut-short
	iconv -t UTF-16 good >wide
	jq '.format = 3' good >future
	jq 'del(.benchmarks[0].ns.low)' good >partial
	: >empty
	mkdir nothing
	for case in 'cut-short:line 2: the results are cut short' 'wide:in UTF-8' 'future:format 3' 'partial:lacks a figure' \
		'empty:no results' 'nothing:no files' 'absent:No such file' '/dev/zero:over 256 MiB'; do
		refuses 2 "${case#*:}" pmcyc compare --fail-above 2% good ${case%%:*}
	done
	refuses 2 'ambiguous' pmcyc compare --fail-above 0.02 good good
	refuses 2 'one folder' pmcyc compare good good good
	refuses 2 'would overwrite' pmcyc compare --plot good good good
	exits 2 sh -c 'pmcyc compare good good >/dev/full'
}

test_names_stay_text() {
	runs odd '.benchmarks[0].name = "<b>a|*b*\n\u001b&"' 1 1.01 1.02
	compares 0 --markdown --plot plot.svg odd odd
	has "$out" '| \<b\>a\|\*b\*  \& | '
	is "$(echo "$out" | wc -l)" 3
	has "$(xmllint --xpath 'string(/*)' plot.svg)" '<b>a|*b*'
	for side in old new; do
		is "$(xmllint --xpath "count(//*[@class='$side']/*[name()='path'])" plot.svg)" 3
		[ "$(xmllint --xpath "count(//*[@class='$side']/*[name()='rect'])" plot.svg)" -ge 3 ]
	done
}
