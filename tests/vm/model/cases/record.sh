# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The profiler before and after a change of speed. Random stack offsets make some system calls slow.
# boot: --smp 1 --model mhz=600-1750 --model period=20000 --model steps=2 --model stall=20 --append randomize_kstack_offset=off
# boot: --smp 1 --model mhz=500-2400 --model period=20000 --model stall=50 --cpu-option cntfrq=25000000 --append randomize_kstack_offset=off

calls_are_right() {
	go_idle
	exits 0 $way pmcyc record -o "$scratch/trace-$way" ${program:-timed} speeds
	exits 0 pmcyc report --json "$scratch/trace-$way"
	# Reading symbols warms the core up.
	[ -n "${program-}" ] || agrees "(.start_hz | near(${low}e6; 1)) and .hz > 1.5 * .start_hz and .hz < ${top}e6"
	out=$(echo "$out" | jq '.functions | map({(.name): del(.binary, .file)}) | add')
	is_right='def is($cycles; $mhz; $percent): (.total_cycles / .calls | near($cycles; $percent)) and
		(.disturbed_calls > 0 or (.total_ns / .calls | near($cycles * 1000 / $mhz; $percent)));'
	agrees "$is_right all(.long_slow, .long_slow_again; is(2e6; $low; 2)) and (.long_fast | is(2e6; $top; 2))"
	# An interrupt may fall into one of the calls: so medians, and the time of a cycle.
	# With no counter, a median is a whole number of ticks. The overhead may then have been measured
	# at the top speed, where half a tick is more cycles, and a figure with that error must be marked.
	ticks=0 uncounted=0
	# For this user, an interrupt adds time and no cycles.
	[ $way != as_user ] || uncounted=15e6
	# So does one that falls between a mark's system call and its read of the timer.
	[ $PMCYC_SOURCE != perf-syscall ] || uncounted=15e6
	counts || ticks=$((timer_noise_ns / 2))
	is_right="def is(\$mhz): (if .uncertain then $top else \$mhz end) as \$coarsest |
		(.median_cycles - 200 | fabs) <= ([30, 5 + $ticks * \$coarsest / 1000] | max) and
		(.disturbed_calls > 0 or
		(.total_ns - .total_cycles * 1000 / \$mhz | fabs) <= .total_ns / 20 + $uncounted / \$mhz);"
	agrees "$is_right all(.short_slow, .short_slow_again; is($low)) and (.short_fast | is($top))"
	counts || return 0
	# A single call also has the unevenness of the reads of the timer.
	is_right="def is(\$mhz): (.total_cycles - 200 | fabs) <= 30 + $(setting stall 0) / 2 * \$mhz / 1000 and
		(.total_cycles / .total_ns * 1000 | near(\$mhz; 5));"
	agrees "$is_right (.once_woken | is($low)) and (.once_fast | is($top))"
	agrees '.wakes_and_works | .disturbed_calls == 1 and (.total_cycles | near(1e8; 2))'
}

test_calls_at_each_speed() {
	each_way calls_are_right
}

test_patched_calls_at_each_speed() {
	program='--function long_slow* --function *_fast --function short_* --function once_* --function wakes_* timed-plain'
	set -f
	each_way calls_are_right
}
