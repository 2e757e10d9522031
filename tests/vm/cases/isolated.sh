# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A dataplane core is left alone.
# boot: --append nohz_full=1 --append isolcpus=1 --append irqaffinity=0

interrupts() {
	awk 'NR > 1 && $3 ~ /^[0-9]+$/ { sum += $3 } END { print sum }' /proc/interrupts
}

# Whether CPU 1 got no interrupt of any kind while the command ran. Nothing runs
# a timer or a work item there without one.
quiet_during() {
	before=$(interrupts)
	"$@" >/dev/null
	[ "$(interrupts)" = "$before" ]
}

look_at_it() {
	pmcyc status || true
	cat $sys/cpu*/* $sys/repair $sys/users /dev/pmuctl
	sleep 1.2
}

# The kernel has reasons of its own now and then, so one quiet stretch is proof.
some_stretch_is_quiet() {
	for try in 1 2 3 4 5 6 7 8; do
		! quiet_during look_at_it || return 0
	done
	fail "CPU 1 was interrupted in each of $try stretches"
}

use_perf_there() {
	start rival rival pinned 1
	finish rival
}

needs_nohz_full() {
	[ -e /sys/devices/system/cpu/nohz_full ] || skip 'this kernel is built without NO_HZ_FULL'
	is "$(cat /sys/devices/system/cpu/nohz_full)" 1
}

test_nothing_interrupts_a_reader() {
	needs_nohz_full
	load cpus=1
	start reader reader 1
	some_stretch_is_quiet
	! quiet_during use_perf_there || fail 'the control saw no interrupt'
	finish reader
}

test_nor_while_waiting_for_its_counter() {
	needs_nohz_full
	start rival rival pinned 1
	load
	in_state 1 taken
	some_stretch_is_quiet
	finish rival
}
