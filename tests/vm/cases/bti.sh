# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A core that enforces branch target identification, and a library whose code is guarded by it.
# boot: --icount --smp 1 --cpu max,pauth=off,sve=off

test_guarded_code_survives_preemption_at_any_instruction() {
	each_counting_source libraries preempted /job/guest/guarded.so
}

clock_is_shared() {
	exits 0 libraries overheads /job/guest/guarded.so /job/guest/library-gcc-O2.so
	# perf-syscall reads through each file's own C code, and is good to a tick of the timer.
	holds "length == 4 and all(.[]; all(.cycles, .untimed; . - 100 | fabs <= $([ $PMCYC_SOURCE = perf-syscall ] && echo 16 || echo 4)))"
}

test_files_with_and_without_it_share_a_clock() {
	each_counting_source clock_is_shared
}
