# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# caches, events and events.h on a real sysfs, with perf as the oracle.
# once: --icount --board caches --with linux-perf:perf

test_caches_as_perf_prints_them() {
	perf record --no-bpf-event -B -N -e cycles -o "$scratch/data" true 2>/dev/null
	oracle=$(perf report --header-only -I -i "$scratch/data" | grep -E '^# (CPU cache| L[0-9] )')
	has "$oracle" '1024K [0-1]'
	is "$(pmcyc caches --format perf)" "$oracle"
	exits 0 pmcyc calibrate --warm-up 0 --json
	holds ".machine | .kernel == \"$(uname -r)\" and (.caches | length) >= 5 and .governors == [] and
		.core_types[0].cpus == [0, 1]"
}

test_events_come_from_sysfs() {
	exits 0 as_user pmcyc events --json
	holds "(.events | length) == $(find /sys/bus/event_source/devices/armv8*/events -type f | wc -l)"
	holds '.events[] | select(.code == 17) | .supported and .description != "" and .aliases[1] == "cycles"'
	exits 0 pmcyc events --json L2D_Cache
	holds '.events | .[0].code == 22 and .[0].supported == false and all(.name | startswith("l2d_cache"))'
	has "$(pmcyc events r1234)" unverified
	refuses 1 'nearest are inst_retired' pmcyc events inst_retried
}

test_imported_list_is_picked_by_midr() {
	export XDG_CACHE_HOME="$scratch"
	midr=$(cat /sys/devices/system/cpu/cpu0/regs/identification/midr_el1)
	for core in "ours $((midr >> 24 << 12 | midr >> 4 & 4095))" 'theirs 1'; do
		printf '{"cpuid": "0x%x", "events": [{"name": "%s", "code": 192}, {"name": "Alias", "code": 8},
			{"name": "L2D_CACHE", "code": 22}]}' "${core#* }" "${core% *}" >"$scratch/${core% *}.json"
		pmcyc events import "$scratch/${core% *}.json"
	done
	exits 0 pmcyc events --json
	holds '[.events[] | select(.code == 192 or .code == 22) | [.name, .supported]] == [["L2D_CACHE", false], ["ours", true]]'
	exits 0 pmcyc events --json --event-list "$scratch/theirs.json"
	holds '.events | map(.supported) == [true, false, null]'
	exits 0 pmcyc monitor -e alias,OURS,rc0,rc1,l2d_cache --cpus 0 --count 1 --interval 10ms --json
	holds '.groups[0].events | .[0].count > 0 and map(.unverified) == [false, false, false, true, false] and
		(.[4] | .state == "unsupported" and .count == null and .total == null)'
	has "$err" "cannot tell whether this core has event 'rc1'"
	has "$err" "'l2d_cache' is unsupported"
}

regions_are_exact() {
	exits 0 "$@" count 'Instructions, CPU_CYCLES r8' 100000
	holds 'all(transpose[]; map(.count) | min | . >= 100000 and . < 100010)'
}

test_regions_by_system_call() {
	regions_are_exact regions
	# A count with a slow system call in it has PMCYC_EVENT_SLOW_READ, which is 16.
	holds 'all(.[][]; .flags % 16 == 0) and any(.[][]; .flags == 0)'
	is "$(as_user regions count cycles 2)" 'EACCES cycles'
	paranoid 2
	exits 0 as_user regions count instructions 1000
	holds 'all(.[][]; .flags == 8 and .count >= 1000 and .count < 1010)'
	is "$(as_user regions count cs 2)" 'EACCES cs'
	exits 0 regions closed instructions
	holds '. == [{count: -1, flags: 2}]'
}

test_regions_take_the_monitors_syntax() {
	load
	paranoid 2
	exits 0 example-events '{cycles, armv8/event=0x8/u} cpu/r8/'
	out=$(echo "$out" | awk '{ print $NF }')
	holds 'length == 3 and all(.[]; . > 100) and .[1] < .[2]'
	refuses 1 'Invalid argument' example-events '{cycles'
	refuses 1 'not supported' example-events other_pmu/cycles/
}

test_regions_in_user_space_beside_the_module() {
	needs_user_access
	user_access 1
	load
	regions_are_exact regions
	exits 0 regions closed instructions
	holds '.[0] | .count >= 1000 and .flags == 0'
	exits 0 regions fork instructions
	holds '.[0][0] == {count: -1, flags: 2} and .[1][0].count >= 1000'
}

multiplexed_counts_are_marked() {
	exits 0 regions count r8,r8,r8,r8,r8,r8,r8,r8,r8 60000000
	holds 'all(.[][]; (.count / 6e7 - 1 | fabs) < 0.02) and any(.[][]; .flags % 16 == 1)'
	exits 0 regions count r8,r8,r8,r8,r8,r8,r8,r8,r8 100
	holds 'any(.[][]; .flags == 2) and all(.[][]; (.flags == 2) == (.count == -1) and .count != 0)'
}

test_multiplexing() {
	# Under -icount, another CPU's instructions would count too.
	set_others_online 0
	multiplexed_counts_are_marked
	! has_user_access || { user_access 1 && multiplexed_counts_are_marked; }
}

test_what_the_core_lacks_is_no_zero() {
	is "$(regions count cycles,l2d_cache 2)" 'EOPNOTSUPP l2d_cache'
	is "$(regions count LLC-stores 2)" 'EOPNOTSUPP LLC-stores'
	is "$(regions count cycels 2) $(regions count r10000 2)" 'ENOENT cycels ERANGE r10000'
	exits 0 regions count 0xc0 2
	holds 'all(.[][]; .flags % 16 == 4)'
}
