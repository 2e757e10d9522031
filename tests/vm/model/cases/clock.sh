# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A clock follows the core's speed.
# boot: --model mhz=600-1750,500-2400 --model steps=3 --model stall=20
# boot: --smp 1 --model mhz=408-2016 --model period=4000 --model stall=50 --cpu-option cntfrq=25000000
# boot: --smp 1 --model mhz=1000-3000 --model period=3000 --model steps=7 --model stall=35 --model wander=100,7000 --cpu-option cntfrq=1000000000

spans_are_right() {
	exits 0 $way speeds from-idle
	agrees "length == 5 and all(.[]; .mhz | near($top; 1))"
	if counts; then
		# In a system call, the kernel's own uneven read of the timer is counted.
		slack=4
		[ $PMCYC_SOURCE != perf-syscall ] || slack=$((4 + $(setting stall 0) * top / 10000))
		agrees "all(.[]; (.cycles - .length | fabs) <= $slack + .length / 200)"
		agrees 'all(.[]; .flagged <= 0.05 and .slow_calls <= 0.1 and (.length > 1000 or .too_long <= 0.01))'
		agrees "all(.[]; .span_mhz | near($top; 2))"
	else
		agrees "all(.[]; (.ns - .length * 1000 / $top | fabs) <= $timer_noise_ns + .ns / 100)"
		agrees "all(.[]; (.cycles - .length | fabs) <= $timer_noise_ns * $top / 1000 + .length / 70)"
	fi
}

test_spans_on_a_clock_that_was_opened_while_idle() {
	each_way spans_are_right
}

rate_follows() {
	exits 0 $way speeds follow spans cycles polls one
	agrees "length == 4 and all(.[]; .cpu as \$cpu |
		(.busy | near(${tops}[\$cpu]; 1)) and (.idle | near(${lows}[\$cpu]; 1)))"
}

test_rate_follows_up_and_down_and_across_cores() {
	each_way rate_follows
}

no_clean_span_is_wrong() {
	# perf-syscall flags every shorter span as below its noise.
	scale=1
	[ $PMCYC_SOURCE != perf-syscall ] || scale=100
	exits 0 $way speeds far-apart $scale
	# The cost of a span is known to this many instructions.
	cycles=10 uneven_ns=0
	[ $PMCYC_SOURCE != clock ] || cycles=30
	# Its count includes three reads of the timer, each up to a quarter of a stall off its mean.
	[ $PMCYC_SOURCE != perf-syscall ] || cycles=22 uneven_ns=$((3 * $(setting stall 0) / 4))
	holds ".judged > 400 and .speedup > 2 and
		.worst_ns <= 1.25 * $timer_noise_ns + $uneven_ns + $cycles * 1000 / $low"
}

test_a_span_in_doubt_has_the_timers_ns_or_a_flag() {
	each_way no_clean_span_is_wrong
}

sleeper_is_followed() {
	exits 0 $way speeds mostly-asleep
	agrees "(.mhz | near($low; 5)) and (.ns | near(1e6 / $low; 5)) and .flagged <= 12"
}

test_a_program_that_mostly_sleeps() {
	each_way sleeper_is_followed
}

test_learning_stalls_no_span() {
	load
	exits 0 speeds learning-cost
	holds ". < 600 + 6 * $(setting stall 0) * $top / 1000"
}

test_estimated_count_does_not_jump() {
	exits 0 env PMCYC_SOURCE=timer speeds estimated-count
	# The rate is learnt at the end of these 10 million cycles, so they count at the old one.
	agrees "(.counted | near($low; 2)) and (.learnt | near($top; 2))"
}
