# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Two core types: each has its own PMU, its own speeds, and its own cost of reading the counter.
# boot: --board two-pmus --model mhz=500-1500,500-2000 --model read=0,25 --model steps=2 --model stall=30

span_is_right_on_the_other_core() {
	exits 0 speeds other-core
	# In a system call, the kernel's own uneven read of the timer is counted.
	# With two PMUs a read makes four calls, so more spans end in a slow one, and are estimates.
	slack=3
	[ "$PMCYC_SOURCE" != perf-syscall ] || slack=10
	agrees "(.cycles - 100 | fabs) <= $slack and (.ns | near(50; $slack + 1))"
	agrees ".flagged <= 0.05 and .slow_calls <= 0.2 and .too_long <= 0.01 and (.mhz | near(2000; 1))"
}

test_overhead_and_rate_follow_a_move() {
	each_counting_source span_is_right_on_the_other_core
}

test_calibrate_tells_them_apart() {
	load
	go_idle
	exits 0 pmcyc calibrate --json
	agrees '(.cpus[0].hz | near(1.5e9; 0.01)) and (.cpus[1].hz | near(2e9; 0.01))'
	agrees 'all(.cpus[]; .start_hz | near(5e8; 1))'
}
