# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# bench.h, the poll-loop meter and the examples.
# Random stack offsets would make one system call in 48 slow.
# once: --icount --append randomize_kstack_offset=off --with librte-net-ring23 --with librte-mempool-ring23

bench_is_right() {
	exits 0 meters bench
	# The loop adds two instructions to each repetition.
	holds '.benchmarks[0] | .repetitions > 1 and .samples == 40 and (.empty or .spoiled | not) and
		.cycles.low >= 100 and .cycles.high < 103 and .ns_per_item.median < 1.03'
	holds '.benchmarks[1] | .repetitions == 1 and .cycles.median >= 100 and .cycles.median <= 106'
	holds '.benchmarks[2] | .empty and .instructions == 0'
	holds '.benchmarks[3] | .migrated >= 19 and .samples == 40 and .cycles.p90 < 50'
}

test_bench_counts_known_work() {
	each_counting_source bench_is_right
}

# The clock's upkeep falls in the counted samples of some runs only.
test_empty_work_is_empty_in_every_run() {
	needs_user_access
	load
	user_access 1
	export PMCYC_SOURCE=perf
	for _ in $(seq 12); do
		exits 0 meters bench
		holds '.benchmarks[2] | .empty and .instructions == 0'
	done
}

bench_counts_events() {
	exits 0 meters events instructions,page-faults
	holds '.benchmarks[0] | (.ipc - 1 | fabs) < 0.01 and (.events[0].count.median - 102 | fabs) < 1 and
		.events[1].count.median == 0 and .events[2].name == "cpu-cycles"'
	has "$err" IPC
	exits 0 meters events '{l2d_cache,instructions},instrucions:u'
	has "$err" 'l2d_cache: this machine does not have'
	has "$err" 'The nearest name is instructions'
	holds '.benchmarks[0] | (.cycles.median - 102 | fabs) < 1 and (.events[1].count.median - 102 | fabs) < 1 and
		(.events[0] | .count == null and .error != null) and .events[2].nearest == "instructions"'
}

test_bench_adds_events() {
	each_counting_source bench_counts_events
}

compares_rightly() {
	exits 0 meters compare 100 101
	holds '.comparison | .differ and (.difference.median - 2 | fabs) < 0.1'
	# With perf-syscall, about half of the samples also count the clock's check of its rate.
	[ $PMCYC_SOURCE = perf-syscall ] || holds '[.benchmarks[].events[0].count.median] | (.[1] - .[0] - 2 | fabs) < 0.1'
	holds '[.benchmarks[].events[0].count] | (.[1].min - .[0].min - 2 | fabs) < 0.1 and all(.[]; .median / .min < 1.005)'
	holds '(.comparison.difference_percent.median - 0.96 | fabs) < 0.05'
	exits 0 meters compare 100 100
	holds '.comparison | .differ == false and .pairs >= 90'
}

test_comparison_finds_two_instructions() {
	each_counting_source compares_rightly
}

poll_meter_is_right() {
	exits 0 meters poll
	# Other sources may make a system call, which is a good part of a short poll.
	case $PMCYC_SOURCE in
	module | perf) holds '(.share - 0.25 | fabs) < 0.015' ;;
	perf-syscall) holds '(.share - 0.25 | fabs) < 0.08' ;;
	*) holds '(.share - 0.25 | fabs) < 0.06' ;;
	esac
	holds '(.each / 11250 - 1 | fabs) < 0.05 and .spoiled >= 1 and .spoiled < 20'
	holds ".flags == if \"$PMCYC_SOURCE\" | test(\"timer|clock\") then 8 else 0 end"
}

test_poll_meter_splits_the_cycles() {
	# Under -icount, the work of a kernel thread on another CPU would count in the sums too.
	set_others_online 0
	each_source poll_meter_is_right
}

test_examples() {
	load
	has "$(as_user example-loop)" 'flags 0, source module'
	has "$(as_user example-bench)" 'sum with modulo against sum: they differ'
	exits 0 as_user example-bench json
	holds '.[0].benchmarks[0].cycles_per_byte.median > 0.1 and .[1].comparison.differ'
	exits 0 as_user example-constant-time
	has "$out" 'against early exit: they differ'
	has "$out" 'against constant time: no difference found'
	example-events | grep '^page-faults: [1-9]'
	is "$(as_user example-latency | awk '/^calls/ { print $2 + $4 }')" 20000
}

test_dpdk_example() {
	load
	exits 0 example-dpdk-poll --no-huge --no-pci --no-shconf --no-telemetry -m 32 -l 0 --vdev net_ring0
	has "$out" 'source: module'
	has "$out" 'rte_get_tsc_hz: 62500000,'
	has "$out" 'empty: 90.0% of polls'
	has "$out" 'bursts of  16 to  31: '
	# It sends 32,872, and a preempted poll is left out.
	out=$(echo "$out" | awk '/^packets:/ { print $2 + 0 }')
	holds '. > 32500 and . <= 32872'
}
