# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The three boards, whose cores overlap work, wait in WFE, and have barriers and reads that vary in cost.
# boot: --smp 1 --board pi5
# boot: --smp 1 --board server
# boot: --smp 1 --board phone

# Until then, the kernel's self-tests compete for the CPU.
sleep 20

# each_direct_source COMMAND...: with the sources that read a counter in user space.
each_direct_source() {
	load
	paranoid 2
	user_access 1
	for PMCYC_SOURCE in module perf; do
		export PMCYC_SOURCE
		echo "with $PMCYC_SOURCE:"
		"$@"
	done
}

spans_are_exact() {
	exits 0 pipeline spans
	holds 'length == 6 and all(.[]; all(.cycles - .length, .untimed - .length; fabs <= 3) and .flagged < 0.02 and .below_noise == 0)'
	holds "all(.[]; (.ns * $top / 1000 - .length | fabs) <= 3 + .length / 500)"
}

test_spans_of_20_cycles_and_more_are_within_3() {
	each_direct_source spans_are_exact
}

test_calibrate_calls_only_a_long_step_coarse() {
	load
	exits 0 pmcyc calibrate --warm-up 0 --json
	holds 'any(.warnings[]; .code == "timer-coarse") == (.timer.step / .timer.hz > 250e-9)'
}

test_what_a_coarse_source_cannot_resolve_is_flagged() {
	for PMCYC_SOURCE in perf-syscall timer clock; do
		export PMCYC_SOURCE
		exits 0 pipeline spans
		# These sources do not report interrupts, so the few spans that one falls into have no flag.
		holds 'length == 6 and all(.[]; .unresolved <= 0.005) and .[0].below_noise > 0.9 and .[-1].below_noise < 0.01'
	done
}

meters_are_exact() {
	exits 0 pipeline meters
	holds '(.bench - 100 | fabs) <= 3 and .events_error <= 4'
	# A read of the timer takes a fixed time, so in an overhead it would count fewer cycles on a slow core.
	holds 'all(.events_from_idle, .bench_events_from_idle; (. - 100 | fabs) <= 15)'
}

test_benchmarks_and_events_wait_for_the_work() {
	each_direct_source meters_are_exact
}

# The kernel reads the timer in each of those system calls, so their cost in cycles depends on the core's speed.
test_events_read_by_system_calls_follow_the_speed() {
	user_access 0
	exits 0 pipeline events-at-two-speeds
	holds 'length == 2 and all(.[]; (.count - 100 | fabs) <= 30 and .flagged < 30)'
}

recorded_call_is_right() {
	# The report learns of a fall in speed only at the next probe, so keep the core at its top speed.
	exits 0 timed after-a-ramp
	exits 0 pmcyc record -o "$scratch/trace" "$@" divisions
	exits 0 pmcyc report --json "$scratch/trace"
	# The dozen instructions that call a hook come before its barrier, and overlap the divisions.
	holds '.functions[] | select(.name == "five_divisions") | .calls == 1000 and (.median_cycles - 94 | fabs) <= 12'
}

recorded_calls_are_right() {
	recorded_call_is_right timed
	recorded_call_is_right --function five_divisions timed-plain
}

test_recorded_calls_wait_for_the_work() {
	each_direct_source recorded_calls_are_right
}

# A read of the timer takes more cycles on a fast core. If a thread's empty calls ran faster than
# the report thinks, it takes too much off every call of that thread: 70 cycles on "phone".
test_overhead_is_right_if_the_speed_rises_as_a_thread_starts() {
	load
	exits 0 pmcyc record -o "$scratch/trace" timed threads-in-a-ramp
	exits 0 pmcyc report --json "$scratch/trace"
	out=$(echo "$out" | jq '.functions[] | select(.name == "five_divisions")')
	# A single call is also off by up to 35 cycles, from the unevenness of the marks' barriers and reads.
	holds '.calls == 6400 and .min_cycles >= 45'
}

rate_survives_waits() {
	exits 0 $way pipeline waits
	# A probe's try lasts at most 64 µs. With no counter, it can be off by one and a half steps of the
	# timer, which is 1.2% at 2 MHz, and by 0.26% for its own loop.
	percent=1
	counts || [ $timer_noise_ns -lt 500 ] || percent=1.5
	agrees "all(.lowest, .highest; near($top; $percent))"
	! counts || holds '.rate_changed == 1'
}

test_waiting_with_wfe_does_not_lower_the_rate() {
	each_way rate_survives_waits
}

test_a_loop_that_waits_with_wfe_is_left_in_peace() {
	load
	exits 0 pipeline left-in-peace
	holds '. >= 1 and . <= 30'
}

# tests/mutations/list misplaces a barrier, to show that this then fails.
test_selftest_passes_with_each_source() {
	load
	paranoid 2
	user_access 1
	go_idle
	exits 0 as_user pmcyc selftest --timing --json
	holds '(.timing | length) == 5 and all(.timing[]; .unavailable == null and .checks.flags.result == "ok" and .checks.wfe.result == "ok")'
	holds 'all(.timing[:2][]; all(.checks[]; .result == "ok") and (.divisions.expected - 80 | fabs) < 1)'
	agrees "all(.timing[]; (.hz | near(${top}e6; 1)) and (.cost_cycles.span / .cost_ns.span * 1000 | near($top; 1)))"
}

test_first_steps_from_idle_give_the_truth() {
	load
	go_idle
	exits 0 as_user pmcyc calibrate --json
	agrees ".cpus[0] | .source == \"module\" and .settled and (.hz | near(${top}e6; 0.01))"
	go_idle
	exits 0 as_user readme
	has "$out" 'flags 0, from module'
	out=$(echo "$out" | awk '{ print "[" $1 "," $3 "]" }')
	# Its loop has 6 instructions in each of 1,000 rounds, and 4 before them.
	# On the slowest core, starting a program can itself take the governor to the top.
	agrees "(.[0] - 6004 | fabs) <= 25 and (.[0] / .[1] * 1000 | near($low; 0.2) or near($top; 0.2))"
}
