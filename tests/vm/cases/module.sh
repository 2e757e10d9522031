# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Loading, switching and unloading.
# boot: --smp 4

test_any_user_reads_on_every_cpu() {
	cannot_read $cpus
	load
	for cpu in $cpus; do
		in_state $cpu on
		exits 0 as_user taskset -c $cpu poke cycles
	done
	start_readers 100
	finish_readers
}

test_count_starts_near_zero() {
	before=$(cut -d. -f1 /proc/uptime)
	load
	exits 0 poke cycles
	# The emulated counter runs at 1 GHz.
	holds ". > 0 and . < ($(cut -d. -f1 /proc/uptime) - $before + 1) * 1e9"
}

test_count_is_64_bits_wide() {
	load
	start reader reader 1 20000
	sleep 4.5
	exits 0 on_cpu 1 poke cycles
	holds '. > 4294967296'
	finish reader
}

test_cpu_that_comes_online_later() {
	set_online 2 0
	load
	in_state 2 offline
	exits 0 pmcyc status
	set_online 2 1
	in_state 2 on
	can_read 2
}

test_count_goes_on_after_hotplug_and_switching() {
	load
	sleep 0.5
	last=$(on_cpu 1 poke cycles)
	for change in 'set_online 1 0; set_online 1 1' 'pmcyc enable' 'pmcyc disable; pmcyc enable'; do
		eval "$change"
		exits 0 on_cpu 1 poke cycles
		[ "$out" -gt "$last" ] || fail "after $change: $out follows $last"
		last=$out
	done
}

test_cpus_limits_it() {
	load cpus=0,2-3
	can_read 0 2 3
	cannot_read 1
	in_state 1 excluded
	has "$(cat $sys/cpu1/cause)" 'cpus='
	set_online 1 0
	set_online 1 1
	cannot_read 1
	exits 0 pmcyc status --json
	holds '.cpus[1] | .state == "excluded" and (.fix | contains("cpus="))'
	holds '.source.better[0].fix | contains("taskset")'
	is "$(PMCYC_SOURCE=module clocks open)" ENXIO
	is "$(on_cpu 2,3 clocks open)" 'module 5'
}

test_bad_parameters_are_named() {
	for parameter in cpus=3-1 cpus=9 cpus=x cpus= access=all; do
		exits 1 load $parameter
		has "$err" 'Invalid parameters'
		has "$(dmesg -c)" "pmcyc: $parameter is"
	done
}

test_only_offline_cpus_listed() {
	set_online 3 0
	exits 1 load cpus=3
	has "$err" 'No such device'
	has "$(dmesg)" 'pmcyc: no CPU to serve: the CPU is offline'
}

test_sysfs_switches_access() {
	load
	echo 0 >$sys/enable
	cannot_read $cpus
	in_state 3 off
	set_online 3 0
	set_online 3 1
	cannot_read 3
	exits 1 pmcyc status --json
	holds 'all(.cpus[]; .state == "off" and .fix == "sudo pmcyc enable")'
	is "$(clocks open 1)" EPERM
	exits 1 sh -c "echo 10 >$sys/enable"
	cannot_read 0
	echo 1 >$sys/enable
	can_read $cpus
}

test_tool_switches_access_for_root_only() {
	refuses 1 'not loaded' pmcyc enable
	load
	refuses 1 'sudo pmcyc disable' as_user pmcyc disable
	can_read 0
	exits 0 pmcyc disable --json
	holds '.format == 1 and all(.cpus[]; .state == "off")'
	cannot_read 0
	exits 0 pmcyc enable
	has "$out" 'CPU 0-3: on'
	can_read 0
}

test_unloading_puts_everything_back() {
	load
	rmmod pmcyc
	cannot_read $cpus
	is "$(on_cpu 1 poke access)" 0
	no_files_are_left
	exits 1 grep pmcyc /sys/devices/system/cpu/hotplug/states /sys/kernel/debug/kprobes/list
	exits 1 grep force_signal_inject /sys/kernel/debug/kprobes/list
	start rival rival churn 0
	finish rival
}

test_open_clock_keeps_it_loaded_and_on() {
	load
	start user su user -c 'exec clocks hold 1 1000'
	is "$(cat $sys/users)" 1
	exits 1 rmmod pmcyc
	has "$err" 'in use'
	refuses 1 'in use' pmcyc disable
	is "$(echo PMCCNTR=0 | pmuctl write)" 16
	finish user
	is "$out" counted
	rmmod pmcyc
}

test_root_can_force_it_off() {
	load
	start user su user -c 'exec clocks hold 1 100000'
	start bare reader 2 1000
	exits 0 pmcyc disable --force
	cannot_read $cpus
	finish bare $SIGILL
	finish user
	is "$out" estimated
}

test_status_names_the_missing_module() {
	exits 1 as_user pmcyc status --json
	holds '(.cpus | length) == 4 and all(.cpus[]; .state == "not-loaded" and (.fix | contains("modprobe pmcyc")))'
	modprobe pmcyc
	exits 0 as_user pmcyc --json
	holds '.format == 1 and .source.name == "module" and .warnings == []'
	holds '.cpus | map([.cpu, .state, .cause, .fix]) == [range(4) | [., "on", "", ""]]'
}
