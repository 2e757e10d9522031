# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A thread that is moved, at any instruction, between two PMUs.
# boot: --cpu max,pauth=off,sve=off --board two-pmus

test_move_to_a_pmu_without_the_event_is_survived() {
	needs_user_access
	user_access 1
	for pmu in /sys/bus/event_source/devices/armv8*; do
		[ "$(cat $pmu/cpus)" != 0 ] || exits 0 moved "${pmu##*/}/cpu_cycles/" 300
	done
	holds '.clean > 0 and .flagged > 0'
}

test_perf_clock_survives_moves() {
	needs_user_access
	user_access 1
	exits 0 env PMCYC_SOURCE=perf moved span 100
	holds '.clean > 0 and .flagged > 0'
}
