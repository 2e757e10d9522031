# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A CPU with no PMU, and a PMU that firmware does not describe.
# boot: --cpu-option pmu=off
# once: --board undescribed-pmu

test_loading_fails_with_one_line() {
	exits 1 load
	has "$err" 'No such device'
	out=$(dmesg | grep 'pmcyc: ' | grep -vE 'taint')
	is "$(echo "$out" | wc -l)" 1
	case $BOOT in
	*pmu=off*) has "$out" 'no PMUv3' ;;
	*) has "$out" 'firmware does not describe' ;;
	esac
	no_files_are_left
	exits 1 grep pmcyc /sys/devices/system/cpu/hotplug/states /sys/kernel/debug/kprobes/list
}

test_status_names_it() {
	exits 1 pmcyc status --json
	holds 'all(.cpus[]; .state == "no-pmu" and (.fix | contains("pmu=on"))) and .source.name == "timer"'
}

test_header_falls_back_to_the_timer() {
	is "$(clocks open)" 'timer 0'
	is "$(clocks open 1)" ENOENT
	is "$(clocks open 2)" ENODEV
}

test_calibrate_says_that_it_estimates() {
	exits 0 pmcyc calibrate --warm-up 0 --json
	holds 'all(.cpus[]; .source == "timer" and .estimated and .hz > 0) and any(.warnings[]; .code == "estimated")'
	refuses 1 'it needs a PMU' pmcyc calibrate --source module
}
