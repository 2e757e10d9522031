# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Sources, spans and flags.
# boot: --icount

# gets SOURCE COUNTS: for an ordinary user, and status says the same.
gets() {
	is "$(as_user clocks open)" "$1 $2"
	is "$(as_user pmcyc status --json | jq -r .source.name)" $1
}

test_best_source_is_taken() {
	gets timer 0
	is "$(as_user clocks open 2)" EACCES
	has "$(as_user pmcyc status)" 'for perf-syscall: sudo sysctl kernel.perf_event_paranoid=2'
	paranoid 2
	gets perf-syscall 2
	paranoid 1
	gets perf-syscall 6
	if has_user_access; then
		user_access 1
		gets perf 6
	fi
	is "$(clocks open 1)" ENOENT
	load
	gets module 5
}

test_source_can_be_named() {
	load
	is "$(PMCYC_SOURCE=' Perf_Syscall ' clocks open)" 'perf-syscall 6'
	is "$(PMCYC_SOURCE=clock clocks open)" 'clock 0'
	is "$(PMCYC_SOURCE='' clocks open)" 'module 5'
	is "$(PMCYC_SOURCE=tsc clocks open)" EINVAL
	is "$(PMCYC_SOURCE=timer clocks open 2)" EINVAL
	is "$(clocks open 4)" EINVAL
}

nops_are_exact() {
	exits 0 "$@" nops
	within=$((3 + $(compilers_share)))
	holds "length == 7 and all(.[]; (.cycles - .n | fabs) <= $within and (.untimed - .n | fabs) <= $within)"
	# A tick is 16 ns.
	holds "all(.[] | select(.n <= 1000); (.ns - .n | fabs) <= $within.2) and all(.[]; (.ns / (.n + 100) < 1.001))"
}

test_nops_are_counted_exactly() {
	each_counting_source nops_are_exact spans
}

test_nops_are_counted_exactly_by_a_user() {
	each_counting_source nops_are_exact as_user spans
}

test_nops_are_counted_exactly_from_clang() {
	each_counting_source nops_are_exact spans-clang
}

test_nops_are_counted_exactly_without_rseq() {
	each_counting_source nops_are_exact env GLIBC_TUNABLES=glibc.pthread.rseq=0 spans
}

# Without madvise() a clock maps no page, as on a kernel that has no tracepoints.
test_module_works_without_its_page() {
	load
	export PMCYC_SOURCE=module
	nops_are_exact sandbox without madvise spans
	for test in 'spans migration' 'spans preemption' 'spans sleep' 'clocks fork' 'clocks hand-over'; do
		sandbox without madvise $test
	done
	exits 0 sandbox without madvise interrupts flags 100 1
	holds '.reports == 0'
}

each_span_is_right() {
	exits 0 "$@" each
	# Only the module flags an interrupt. A span with perf-syscall makes four system calls.
	holds "length == 2 and all(.[]; .wrong <= 0.005 and .flagged <= $([ $PMCYC_SOURCE = perf-syscall ] && echo 4 / 48 + 0.02 || echo 0.01))"
}

# With randomize_kstack_offset, which Debian's kernels have since 6.1, one system call in 48 is slow.
test_a_slow_system_call_spoils_no_span() {
	each_counting_source each_span_is_right spans
	export PMCYC_SOURCE=perf-syscall
	each_span_is_right as_user spans
}

test_a_few_estimated_samples_leave_a_benchmark_counted() {
	exits 0 env PMCYC_SOURCE=perf-syscall meters single
	holds '.benchmarks[0] | .estimated == false and (.cycles.median - 1000 | fabs) < 20 and .cycles.p99 < 1100'
}

test_migration_is_flagged() {
	each_source spans migration
}

test_preemption_is_flagged() {
	each_source spans preemption
}

test_sleep_is_flagged() {
	each_source spans sleep
}

test_flags_work_without_rseq() {
	export GLIBC_TUNABLES=glibc.pthread.rseq=0
	each_counting_source sh -ec 'spans migration; spans preemption; clocks fork; clocks hand-over'
}

other_rseq_user_is_harmless() {
	exits 0 spans other-rseq-user
	holds '(. - 100 | fabs) <= 4'
}

test_other_rseq_users_cause_no_flag() {
	each_counting_source other_rseq_user_is_harmless
}

test_tampering_is_flagged() {
	load access=full
	spans tampering
}

test_threads_and_cpus() {
	each_counting_source sh -ec 'clocks threads; clocks hand-over; clocks every-cpu 2'
}

test_fork() {
	each_counting_source clocks fork
}

test_errno_is_left_alone() {
	clocks errno
}

exec_closes_the_clock() {
	is "$(clocks exec ls /proc/self/fd)" "$(env ls /proc/self/fd)"
}

test_exec_closes_the_clock() {
	each_counting_source exec_closes_the_clock
}

test_closing_leaves_nothing() {
	each_source clocks reopen
}

test_straying_from_the_listed_cpus_is_flagged() {
	load cpus=0
	clocks stray
	GLIBC_TUNABLES=glibc.pthread.rseq=0 clocks stray
}

test_full_pmu_gives_the_timer() {
	start rival rival fill 0
	is "$(on_cpu 0 clocks open)" 'timer 0'
	is "$(on_cpu 0 clocks open 2)" EBUSY
	finish rival
}
