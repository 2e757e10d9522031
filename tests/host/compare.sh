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
		(.change_percent - 5 | fabs) < 0.01 and (.low_percent - 4.605 | fabs) < 0.01)'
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

test_odd_run_is_named_and_hides_nothing() {
	runs old . 1 1 1 1 1.001
	runs doubled . 2 2 2 2 3
	runs one-fast . 2 1 2 2 2
	runs same . 1 1.001 1.4 1 1
	compares 1 --fail-above 2% --json old doubled
	holds '.benchmarks[0] | (.change_percent - 100 | fabs) < 0.1 and .new.runs == 4 and .new.left_out == 1 and
		(.new.odd_runs | map([.run, .place, (.percent | round)]) == [[5, "doubled, line 5", 50]])'
	compares 1 --fail-above 2% old one-fast
	has "$out" 'new run 2 (one-fast, line 2) is odd, at -50.0%'
	compares 0 --fail-above 2% old same
	compares 0 --fail-above 2% same old
}

test_noise_is_stated_and_a_large_estimate_never_passes() {
	runs old . 1 1.04 0.96 1.02 0.98
	runs far . 1.1 2.4 1.6 1.3 2
	compares 0 --fail-above 2% --json old old
	holds '[.warnings[].code] == ["too_noisy"] and (.benchmarks[0] | (.smallest_percent - 8 | fabs) < 0.1 and .runs_needed == 45)'
	has "$err" 'could show none under 8.0%, and needs about 45 runs a side'
	compares 0 --fail-above 10% --json old old
	holds '.warnings == [] and .benchmarks[0].runs_needed == null'
	compares 3 --fail-above 2% --json old far
	holds '.benchmarks[0] | .undecided and (.regression | not)'
	has "$err" "'spin' is undecided, at +61"
}

test_rare_costly_step_fails_by_the_mean() {
	runs old . 1 1.001 1 1 0.999
	runs new '.benchmarks[0] |= (.sample_cycles[3, 23] *= 101 | .cycles.max *= 101)' 1 1.001 1 1 0.999
	compares 1 --fail-above 2% --json old new
	holds '.benchmarks[0] | .statistic == "mean" and (.change_percent - 500 | fabs) < 0.1 and .old.median == .new.median'
	compares 0 --fail-above 2% new old
}

# programs NAME PATH:FACTOR...: five runs of each program.
programs() {
	side=$1
	shift
	for program; do
		factor=${program#*:}
		runs part ".program = \"${program%:*}\"" $factor $factor $factor $factor $factor
		cat "$scratch/part"
	done >"$scratch/$side"
}

test_programs_are_kept_apart() {
	programs old /old/a/bench:1 /old/b/bench:20 /old/first:5
	programs new /new/second:5 /new/b/bench:20 /new/a/bench:2
	compares 1 --fail-above 2% --json old new
	holds '[.benchmarks[] | [.name, (.change_percent | round)]] ==
		[["spin [/old/a/bench]", 100], ["spin [/old/b/bench]", 0], ["spin [/old/first]", 0]]'
	programs renamed /x:1 /y:20 /z:5
	compares 3 --fail-above 2% old renamed
	has "$out" 'several programs have this name'
	# These results do not name their programs.
	runs old . 1 20 1 20 1 20 1 20
	runs new . 1 40 1 40 1 40 1 40
	compares 3 --fail-above 2% old new
	has "$err" "'spin' is undecided"
	compares 3 --fail-above 2% new old
	has "$err" 'as if from two programs'
}

# counted NAME EVENT COUNT [FILTER]: three runs whose time is noisy, and whose count is not.
counted() {
	runs $1 ".benchmarks[0].events = [{name: \"$2\", count: (.benchmarks[0].cycles | map_values($3))} | ${4:-.}]" 1 1.3 0.8
}

test_event_is_a_unit() {
	counted old instructions 100
	counted new inst_retired 103
	compares 0 --fail-above 2% old new
	compares 1 --fail-above 2% --unit instructions --json old new
	holds '.benchmarks[0] | .unit == "instructions" and (.change_percent - 3 | fabs) < 1e-6'
	refuses 2 "has the unit 'cache-misses'" pmcyc compare --unit cache-misses old new
	counted user instructions 90 '.user_only = true'
	compares 3 --fail-above 2% --unit instructions old user
	counted none page-faults 0
	counted some page-faults 2
	compares 0 --fail-above 2% --unit page-faults none none
	compares 1 --fail-above 2% --unit page-faults none some
	counted doubtful r1234 0 '.unverified = true'
	compares 3 --fail-above 2% --unit r1234 doubtful doubtful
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
	jq '{job: 7, results: .}' clean >wrapped
	tr -d '\n' <clean >joined
	for saved in folder noise pretty array wrapped joined -; do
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
	cat good wide wide >mixed
	{ cat good && gzip -c good; } >zipped
	{ cat good && tail -c +30 good; } >headless
	{ cat good && jq -Rc '{log: .}' good; } >quoted
	head -c 5000000 /dev/zero | tr '\0' '{' >braces
	: >empty
	mkdir nothing
	for case in 'cut-short:line 2: the results are cut short' 'wide:in UTF-8' 'future:format 3' 'partial:lacks a figure' \
		'mixed:line 2: these results are in UTF-16' 'zipped:line 2: these results are compressed' 'braces:no results' \
		'quoted:line 2: this list of benchmarks cannot be read' 'headless:line 2: this list of benchmarks cannot be read' \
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
