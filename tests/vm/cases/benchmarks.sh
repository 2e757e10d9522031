# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Saved runs and their comparison, the C++ interface, and Google Benchmark, on work of a known size.
# boot: --icount --smp 1 --append randomize_kstack_offset=off --with libbenchmark1debian

test_gate_finds_five_percent_in_one_run_each() {
	load
	for rounds in 100 101 105; do
		meters saved $rounds >"$scratch/$rounds"
	done
	meters saved 100 >"$scratch/again"
	out=$(cat "$scratch/100")
	holds '.format == 2 and (.machine | .source == "module" and (.hz / 1e9 - 1 | fabs) < 1e-4 and
		(.compiler | startswith("gcc ")) and (.core | length > 5))'
	holds ".machine.kernel == \"$(uname -r)\" and (.benchmarks[0] | (.sample_cycles | length) == .samples)"
	exits 0 pmcyc compare --fail-above 0% "$scratch/100" "$scratch/again"
	exits 0 pmcyc compare --fail-above 2% "$scratch/100" "$scratch/101"
	exits 1 pmcyc compare --fail-above 2% --json "$scratch/100" "$scratch/105"
	holds '.benchmarks[0] | .unit == "cycles" and .regression and (.change_percent - 4.9 | fabs) < 0.1'
	PMCYC_SOURCE=timer meters saved 100 >"$scratch/timer"
	exits 0 pmcyc compare "$scratch/100" "$scratch/timer"
	has "$err" 'differ in their source: module, and timer'
}

test_three_runs_each_find_one_percent() {
	load
	for rounds in 100 101 100 101 100 101; do
		meters saved $rounds >>"$scratch/$rounds"
	done
	exits 1 pmcyc compare --fail-above 0.5% --json "$scratch/100" "$scratch/101"
	holds '.warnings == [] and (.benchmarks[0] | .old.runs == 3 and .low_percent > 0.8 and .high_percent < 1.2)'
}

test_rare_costly_step_is_said_and_fails_the_gate() {
	load
	for flush in 10240 102400 10240 102400 10240 102400; do
		meters amortised $flush >>"$scratch/$flush" 2>"$scratch/table-$flush"
	done
	has "$(cat "$scratch/table-102400")" 'skewed: the mean, 2'
	is "$(grep -c skewed "$scratch/table-10240")" 0
	exits 1 pmcyc compare --fail-above 2% --json "$scratch/10240" "$scratch/102400"
	holds '.benchmarks[0] | .statistic == "mean" and (.new.mean - .new.median - 100 | fabs) < 15'
}

fixed_work_has_one_count() {
	exits 0 example-suite --json --filter mix_latency --events instructions
	holds '.program | endswith("/example-suite")'
	holds '.benchmarks[0].events[0].count | .p90 < 1.01 * .median'
	case $PMCYC_SOURCE:$(uname -r) in
	# There, the clock asks the kernel about context switches at the end of each sample, within the events' region.
	clock:7.*) holds '.benchmarks[0].events[0] | .slow_reads and .count.median > 4 and .count.median < 4.2' ;;
	*) holds '.benchmarks[0].events[0].count.median - 4 | fabs < 0.05' ;;
	esac
}

test_events_percentiles_are_those_of_the_work() {
	each_source fixed_work_has_one_count
}

test_recipes_time_what_they_say() {
	load
	exits 0 example-suite --json --filter mix --filter cold --events instructions
	out=$(echo "$out" | jq '.benchmarks | map({(.name): del(.sample_cycles, .sample_ns)}) | add')
	# Two instructions for each mix, and two for the loop.
	holds '(.mix_latency.cycles.median - 4 | fabs) < 0.1 and (.mix_throughput.cycles_per_item.median - 2.5 | fabs) < 0.1'
	holds '.checksum_cold | .repetitions == 1 and .events[0].count.median > 10000'
}

test_cxx_costs_what_c_does() {
	load
	exits 0 cxx-costs
	holds '(.nops - 102 | fabs) < 0.5 and .returned > 3.5 and (.in_hist - 100 | fabs) <= 4 and (.with_setup - 102 | fabs) <= 4'
	holds '.scoped_span <= .c_span + 0.1 and .c_span > 40 and .chrono_now <= .c_now + 0.1 and .c_now > 6'
	holds '.setups > 20 and .thrown > 1000 and .refused == 22 and .left_open == 0'
	holds '.behind_c >= 0 and .behind_c < 1e5 and .since_start > 1e6 and .since_start < 1e10'
}

google_counts_cycles() {
	exits 0 cxx-google --benchmark_format=json --benchmark_filter=-loses_counter
	out=$(echo "$out" | jq .benchmarks)
	holds '(.[1].cycles / 102 - 1 | fabs) < 0.02 and .[1].iterations == 100000 and .[1].spoiled < 0.2'
	holds ".[1].estimated == if \"$PMCYC_SOURCE\" | test(\"timer|clock\") then 1 else null end"
	[ $PMCYC_SOURCE != module ] || holds '(.[1].cpu_time / .[0].cpu_time - 1 | fabs) < 0.01'
	holds '.[2] | .threads == 2 and (.cycles / 102 - 1 | fabs) < 0.03'
	holds '.[3] | .rounds == 40 and .spoiled >= 0.25 and .spoiled <= 0.4 and (.cycles / 200400 - 1 | fabs) < 0.03'
	holds '.[4] | .spoiled < 0.5 and .cycles > 950 and .cycles < 1700'
	holds '.[5].error_message == "it gave up"'
}

test_google_benchmark_gains_cycles() {
	each_source google_counts_cycles
}

test_google_benchmarks_own_output_compares() {
	load
	cxx-google --benchmark_filter=-loses_counter --benchmark_repetitions=3 --benchmark_format=json >"$scratch/runs"
	has "$(cat "$scratch/runs")" NaN
	exits 3 pmcyc compare --fail-above 2% --json "$scratch/runs" "$scratch/runs"
	holds '.benchmarks | length == 6 and .[0].unit == "ns" and (.[5].note | contains("it gave up")) and
		(.[1] | .unit == "cycles" and .old.runs == 3 and (.old.median / 102 - 1 | fabs) < 0.02)'
}

# loses_counter N: turns the module off for the last N of 400 iterations, and leaves the result in $out.
loses_counter() {
	pmcyc enable
	cxx-google --benchmark_filter="loses_counter/$1/" --benchmark_out="$scratch/run" >/dev/null
	out=$(jq '.benchmarks[0]' "$scratch/run")
	holds '(.cycles / 200400 - 1 | fabs) < 0.03'
}

test_google_benchmark_is_an_estimate_past_one_percent() {
	load
	loses_counter 2
	holds 'has("estimated") | not'
	loses_counter 40
	holds '.estimated == 1'
}
