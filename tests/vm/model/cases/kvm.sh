# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Inside a KVM guest, where each read of the counter exits to the host, whose time the counter leaves out.
# boot: --smp 1 --board el2 --cpu cortex-a72 --model mhz=1000-1000 --model stall=20 --with-kernel --with qemu-system-arm:qemu-system-aarch64

# Without the module, perf takes PMCCNTR, the only counter whose reads exit on the model.
each='for PMCYC_SOURCE in module perf perf-syscall timer clock; do export PMCYC_SOURCE;
	[ $PMCYC_SOURCE != perf ] || rmmod pmcyc;'

test_calibrate_with_each_source() {
	in_guest "$each pmcyc calibrate --json; done"
	agrees 'length == 5 and all(.[].cpus[0]; .settled and (.disturbed | not) and
		(.error_ppm / 1e4) as $bound | .hz | near(1e9; [1, $bound] | min))'
	holds 'all(.[:3][]; [.warnings[] | select(.normal | not).code] == ["counter-trapped"])'
}

test_ordinary_spans_are_clean() {
	in_guest "$each speeds from-idle; done"
	agrees 'length == 25 and all(.[]; .mhz | near(1000; 1))'
	agrees 'all(.[]; .flagged <= 0.05)'
	holds 'all(.[]; all(.cycles - .length, .ns - .length; fabs) <= 25 + .length / 100)'
}

test_bench_and_the_profiler() {
	in_guest "$each speeds bench 0.01 21; pmcyc record timed known alone 2>/dev/null; pmcyc report --json 2>/dev/null; done"
	agrees 'map(select(.ms)) | length == 10 and all(.[]; .changed == 0 and all(.cycles, .ns; near(1003; 2)))'
	out=$(echo "$out" | jq '.functions // empty | map({(.name): {total_cycles, total_ns, disturbed_calls}}) | add')
	agrees 'length == 5 and all(.[]; (.rare.total_cycles | near(3000; 5)) and
		(.long_one | all(.total_cycles, .total_ns; near(2e7; 2))))'
}

# It says that a read of the counter is slow, and that the source timer avoids that.
test_advice_of_status_is_true() {
	in_guest "pmcyc status --json; $each speeds span-time; done"
	holds '.[0] | .source.name == "module" and (.source.counts | contains("host")) and
		([.warnings[].code] == ["counter-trapped"]) and (.warnings[0].fix | contains("PMCYC_SOURCE=timer"))'
	holds '.[4] as $timer | all(.[1:4][]; . > 10 * $timer)'
}
