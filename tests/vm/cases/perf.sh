# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Readers beside Debian's perf, with and without kprobes.
# boot: --icount=3 --smp 1 --with linux-perf:perf
# long: --with linux-perf:perf

allow_for_emulator_resets
last_cpu=$(($(nproc) - 1))

many=cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles

# perf_stat OPTION...: fails unless every event counted. Leaves its lines in $err.
perf_stat() {
	exits 0 perf stat -x, "$@"
	echo "$err" | awk -F, '!($1 > 0) { bad = 1 } END { exit bad || !NR }' || fail "perf printed: $err"
}

pmu_interrupts() {
	awk '/arm-pmu/ { print $2 + $3 }' /proc/interrupts
}

perf_record() {
	before=$(pmu_interrupts)
	exits 0 perf record --no-bpf-event -B -N -e cycles -c 2000000 -o "$scratch/data" "$@"
	has "$err" 'Captured and wrote'
	[ "$(pmu_interrupts)" -gt "$before" ] || fail 'the PMU never interrupted'
}

survives_perf() {
	start_readers
	perf_stat -e cycles workload 5
	perf_stat -a -e cycles workload 5
	perf_stat -a -e $many workload 20
	echo "$err" | awk -F, '$5 < 100 { shared = 1 } END { exit !shared }' || fail "not multiplexed: $err"
	perf_stat -e $many workload 20
	perf_record workload 10
	perf_record -a workload 10
	finish_readers
	# The wrappers did it, with no trap.
	is "$(repairs)" 0
}

test_counting_and_sampling() {
	load
	survives_perf
}

test_counting_and_sampling_without_kprobes() {
	load repair=0
	survives_perf
}

# loads_beside_perf [PARAMETER]...
# shellcheck disable=SC2016 # for the inner shell
loads_beside_perf() {
	waiter='echo ready; until grep -q 1 $STOP_FILE; do sleep 0.1; done'
	start stat perf stat -x, -a -e $many sh -c "$waiter"
	start record perf record --no-bpf-event -B -N -a -e cycles -c 2000000 -o "$scratch/data" sh -c "$waiter"
	load "$@"
	start_readers
	sleep 0.3
	finish stat
	[ "${out%%,*}" -gt 0 ] || fail "perf printed: $out"
	finish record
	has "$out" 'Captured and wrote'
	finish_readers
}

test_perf_started_first() {
	loads_beside_perf
}

test_perf_started_first_without_kprobes() {
	loads_beside_perf repair=0
}

test_user_space_reads() {
	needs_user_access
	user_access 1
	start before env PMCYC_SOURCE=perf clocks hold 0
	load repair=0
	start after env PMCYC_SOURCE=perf clocks hold $last_cpu 200
	start_readers
	sleep 0.5
	# perf's own bits do not reach other programs.
	exits $SIGILL on_cpu $last_cpu poke read-event
	finish_readers
	rmmod pmcyc
	for name in before after; do
		finish $name
		is "$out" counted
	done
}
