# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A core like Apple's: perf counts cycles, but every register of PMUv3 is undefined.
# boot: --smp 1 --board model --cpu-option pmu=off

# perf's software clock stands for Apple's PMU. At 1,000 MHz, its nanoseconds are cycles.
on_apple() {
	mkdir -p "$scratch/pmus/apple_firestorm_pmu/events"
	echo 1 >"$scratch/pmus/apple_firestorm_pmu/type"
	echo 0 >"$scratch/pmus/apple_firestorm_pmu/cpus"
	echo event=0x1 >"$scratch/pmus/apple_firestorm_pmu/events/cycles"
	unshare -m sh -c "mount --bind $scratch/pmus /sys/bus/event_source/devices; $*"
}

test_the_model_traps_a_read_of_pmuserenr() {
	exits $SIGILL poke access
}

test_nothing_reads_a_register_that_is_undefined() {
	exits 0 on_apple example-loop
	has "$out" 'source perf-syscall'
	exits 1 on_apple pmcyc status --json
	holds '.source.name == "perf-syscall"'
	exits 0 on_apple pmcyc calibrate --warm-up 0 --json
	agrees '.cpus[0] | .source == "perf-syscall" and (.hz | near(1e9; 1))'
	exits 0 on_apple pmcyc record -o "$scratch/trace" example-regions
	exits 0 pmcyc report --json "$scratch/trace"
	holds '.source == "perf-syscall" and .calls > 0'
}
