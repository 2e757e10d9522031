# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# What fleets have: odd descriptions of PMUs, made by mounts over sysfs; few rights; and a need to see the module's health.
# boot: --other-module --with util-linux:setpriv

pmus=/sys/bus/event_source/devices

test_one_pmu_for_two_core_types() {
	export HOME="$scratch"
	echo 0x00000000410fd034 >"$scratch/midr"
	echo '{"cpuid": "0x41d03", "events": [{"name": "SMALL_ONLY", "code": 192}]}' >"$scratch/a53.json"
	pmcyc events import "$scratch/a53.json"
	exits 0 unshare -m sh -c "mount --bind $scratch/midr /sys/devices/system/cpu/cpu1/regs/identification/midr_el1; pmcyc events --json"
	holds '[.pmus[] | [.cpu_list, .core_type == "Cortex-A53"]] == [["0", false], ["1", true]]'
	holds '[.events[] | select(.name == "SMALL_ONLY") | .core_type] == ["Cortex-A53"]'
}

as_on_asahi() {
	unshare -m sh -c "mount --bind $scratch/pmus $pmus; $*"
}

test_apples_pmu_is_found_and_never_read_directly() {
	mkdir -p "$scratch/pmus/apple_firestorm_pmu/events"
	cp $pmus/armv*/type $pmus/armv*/cpus "$scratch/pmus/apple_firestorm_pmu"
	echo event=0x11 >"$scratch/pmus/apple_firestorm_pmu/events/cycles"
	! has_user_access || user_access 1
	has "$(as_on_asahi example-loop)" 'source perf-syscall'
	has "$(as_on_asahi pmcyc status || :)" "Apple's cores"
	exits 0 as_on_asahi pmcyc monitor -e cycles,inst_retired --no-ipc --count 1 --interval 50ms --json
	holds '.groups[0].events | .[0].count > 0 and .[1].state == "unsupported"'
}

test_a_driver_that_cannot_count_guests() {
	insmod other.ko no_guests=1
	source=$(clocks open 2 || :)
	counted=$(example-events cycles || :)
	monitored=$(pmcyc monitor -e cycles --no-ipc --count 1 --interval 50ms --json || :)
	rmmod other
	has "$source" perf-syscall
	has "$counted" cycles
	out=$monitored
	holds '.groups[0].events[0].count > 0'
}

test_cap_perfmon_is_enough_up_to_paranoid_2() {
	with='setpriv --reuid 1000 --inh-caps +perfmon --ambient-caps +perfmon'
	paranoid 2
	exits 0 $with pmcyc monitor --count 1 --interval 10ms
	refuses 1 CAP_PERFMON setpriv --reuid 1000 pmcyc monitor --count 1
	paranoid 3
	refuses 1 'kernel.perf_event_paranoid=3' $with pmcyc monitor --count 1
}

test_health_is_exported() {
	exits 0 pmcyc monitor --count 1 --interval 10ms --format prometheus
	has "$out" 'pmcyc_module_loaded 0'
	load cpus=0
	exits 0 pmcyc monitor --cpus 0 --count 1 --interval 10ms --format prometheus
	has "$out" 'pmcyc_module_state{cpu="0",state="on"} 1'
	has "$out" 'pmcyc_module_state{cpu="1",state="excluded"} 1'
	has "$out" "pmcyc_module_repairs_total{cpu=\"0\"} $(cat $sys/cpu0/repairs)"
	out=$(echo "$out" | sed -n 's/^pmcyc_last_reading_timestamp_seconds //p')
	holds "$(date +%s) - . | fabs < 20"
	exits 0 pmcyc monitor --count 1 --interval 10ms --json
	holds '[.module[].state] == ["on", "excluded"]'
}

test_group_that_needs_the_modules_counter_is_explained() {
	seven='{r11,0x11,cpu_cycles,cycles,r011,r0011,0x011}'
	exits 0 pmcyc monitor -e $seven --no-ipc --count 1 --interval 100ms --json
	is "$err" ''
	load
	exits 0 pmcyc monitor -e $seven --no-ipc --count 1 --interval 100ms --json
	holds '.groups[0].events[0].state == "not counted"'
	has "$err" 'the pmcyc module holds the cycle counter'
}
