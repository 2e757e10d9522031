# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# What shows only in real time: threads that are moved at any instruction, noise, and Valgrind.
# boot: --with valgrind:/usr/libexec/valgrind/none-arm64-linux --with valgrind:/usr/libexec/valgrind/vgpreload_core-arm64-linux.so --with valgrind:valgrind.bin

test_move_to_an_unlisted_cpu_is_survived() {
	load cpus=0
	for call in span cycles read poll; do
		exits 0 moved $call 100
		holds '.clean > 0 and .flagged > 0'
	done
}

test_recorded_program_survives_such_moves() {
	load cpus=0
	exits 0 on_cpu 0 pmcyc record -o "$scratch/trace" -- moved mark 100
	holds '.clean > 0'
}

test_forcing_access_off_is_survived() {
	load
	start holder clocks hold 1
	for _ in $(seq 30); do
		echo force-off >$sys/enable
		echo 1 >$sys/enable
	done
	finish holder
}

test_clock_survives_an_exclusive_event() {
	start rival rival later 1 "$scratch/go" exclusive
	load
	start holder clocks hold 1
	touch "$scratch/go"
	eventually state_is 1 taken
	finish holder
	is "$out" estimated
	finish rival
}

test_perf_clock_survives_losing_user_access() {
	needs_user_access
	user_access 1
	start holder env PMCYC_SOURCE=perf clocks hold 1
	on_cpu 1 sh -c 'echo 0 >/proc/sys/kernel/perf_user_access'
	finish holder
	is "$out" estimated
}

test_what_is_below_the_noise_is_flagged() {
	exits 0 env PMCYC_SOURCE=perf-syscall spans noise
	holds '.unflagged_zeros == 0 and .empty_flagged > 0.8 and .long_flagged == 0'
}

test_it_runs_under_valgrind() {
	load
	! has_user_access || user_access 1
	exits 0 valgrind.bin -q --tool=none example-loop
	has "$out" perf-syscall
	is "$(PMCYC_SOURCE=module valgrind.bin -q --tool=none clocks open)" EOPNOTSUPP
	exits 0 valgrind.bin -q --tool=none example-events cycles,page-faults
	has "$out" 'page-faults: '
}
