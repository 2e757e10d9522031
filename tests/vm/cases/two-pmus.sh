# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A PMU for each half of the CPUs, as on big.LITTLE.
# boot: --icount --smp 4 --board two-pmus

test_both_are_served() {
	is "$(cat /sys/bus/event_source/devices/armv8*/cpus | xargs)" '0-1 2-3'
	load repair=0
	start_readers 2000
	start little rival churn 1
	start big rival churn 2
	set_online 3 0
	set_online 3 1
	finish little
	finish big
	finish_readers
	exits 0 pmcyc calibrate --warm-up 0 --json
	holds '(.cpus | length) == 4 and all(.cpus[]; .source == "module" and (.ratio - 16 | fabs) < 1e-4)'
	rmmod pmcyc
	cannot_read $cpus
	start big rival churn 2
	finish big
}

counts_events_on_both() {
	exits 0 regions hop instructions,cycles
	# One core type's share, lost or counted twice, would give 1e6 or 3e6.
	holds 'all(.[][]; .count > 2e6 and .count < 2.5e6 and .flags % 16 <= 1) and all(.[:4][][]; .flags % 16 == 0)'
	# Another CPU's work may fall into one region.
	holds 'map(select(any(.[]; .count >= 2.2e6))) | length <= 1'
}

test_events_count_on_both() {
	counts_events_on_both
	exits 0 pmcyc events --json
	holds '(.pmus | map(.cpu_list)) == ["0-1", "2-3"] and ([.events[] | select(.code == 8)] | length) == 2'
	exits 0 pmcyc monitor --group 1-2 --cpus 3 -e armv8_cortex_a53/inst_retired/,cycles --count 1 --interval 50ms --json
	holds '.groups | map(.events | map(.state)) == [["counted", "counted"], ["unsupported", "counted"]]'
	needs_user_access
	user_access 1
	counts_events_on_both
}

test_perf_syscall_counts_on_both() {
	PMCYC_SOURCE=perf-syscall clocks every-cpu 4
}

test_perf_counts_on_both() {
	needs_user_access
	user_access 1
	PMCYC_SOURCE=perf clocks every-cpu 4
}
