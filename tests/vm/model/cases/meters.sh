# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# bench.h, the poll meter, the examples, selftest and the profiler, each from idle.
# boot: --smp 1 --model mhz=600-1750 --model steps=3 --model stall=20
# boot: --smp 1 --model mhz=500-2000 --model period=50000 --model steps=4 --model stall=50 --cpu-option cntfrq=25000000

bench_is_right() {
	exits 0 $way speeds bench
	agrees "length == 2 and all(.[]; (.cycles | near(1003; 1.5)) and (.ns | near(1003000 / $top; 1)) and .changed == 0)"
	# The second finds the core at the speed where the first settled.
	holds '.[1].ms < 50'
}

test_bench_waits_for_the_top_speed() {
	each_way bench_is_right
}

test_bench_flags_a_ramp_among_its_samples() {
	load
	exits 0 speeds bench 0.001 $((RAMP_MS * top / 100))
	holds 'map(.changed) == [1, 0]'
}

poll_meter_is_right() {
	exits 0 $way speeds poll
	# The meter's own system call belongs to each poll.
	percent=2
	[ $PMCYC_SOURCE != perf-syscall ] || percent=8
	agrees "(.share | near(0.25; $percent)) and (.each | near(56250; 2)) and .spoiled < 20"
}

test_poll_meter() {
	each_way poll_meter_is_right
}

test_loop_example() {
	load
	go_idle
	exits 0 as_user example-loop
	has "$out" 'flags 0, source module'
	out=$(echo "$out" | awk '{ print "[" $3 "," $5 "]" }')
	agrees "(.[0] | near(60005; 10)) and (.[0] / .[1] * 1000 | near($low; 0.2))"
}

# malloc takes the same instructions at any speed. The rest is the timer's noise.
test_histogram_example() {
	load
	for PMCYC_SOURCE in module timer; do
		go_idle
		PMCYC_SOURCE=$PMCYC_SOURCE example-latency | tr -d , | awk '{ printf "%s ", NR == 1 ? $4 : $3 }'
		speeds from-idle >/dev/null
		PMCYC_SOURCE=$PMCYC_SOURCE example-latency | tr -d , | awk '{ printf "%s ", NR == 1 ? $4 : $3 }'
	done >"$scratch/figures"
	out=$(cat "$scratch/figures")
	holds "length == 8 and all(.[0, 2, 4, 6]; . < 50) and .[1] > 20 and (.[1] - .[3] | fabs) <= 2"
	holds ".[1] as \$counted | all(.[5, 7]; . - \$counted | fabs <= $timer_noise_ns * $top / 1000)"
}

test_selftest() {
	load
	go_idle
	exits 0 pmcyc selftest --json
	holds '(.cpus[0].checks | length) == 5 and all(.cpus[0].checks[]; .result == "ok")'
	agrees ".cpus[0] | (.hz | near(${top}e6; 0.01)) and .stops_in_idle and .idle_share < 0.05"
	# The timer's stall is 1.25 times the setting on average, in cycles of the busy core.
	agrees ".cpus[0].cost_cycles.ticks | near($(setting stall 0) * 1.25 * $top / 1000 + 3; 10)"
	holds '[.warnings[].code] == ["stops-in-idle"]'
}
