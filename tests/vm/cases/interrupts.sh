# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Interrupts in spans, and the system calls that noticing a switch takes.
# boot: --icount --smp 1

test_each_interrupted_span_is_flagged_and_no_other() {
	load
	for spans in '60000 5000' '100 2000000'; do
		exits 0 interrupts flags $spans
		holds '.reports == 1 and .longer >= 30 and .missed == 0 and .false_alarms == 0 and .other_flags == 0'
	done
}

test_totals_account_for_the_extra_cycles() {
	load
	exits 0 interrupts totals
	# The kernel ticks 250 times a second. Its entry, its exit and softirqs are in no handler.
	holds '.count >= 24 and .count <= 40 and .handler_cycles < .extra_cycles and .handler_cycles > .extra_cycles / 2'
	holds ".last_irq == $(awk '/arch_timer/ { print $1 + 0 }' /proc/interrupts)"
}

test_other_sources_say_that_they_report_none() {
	export PMCYC_SOURCE=perf-syscall
	# For some tens of milliseconds, few ticks may fall into a span that kept its CPU. This runs for 300.
	exits 0 interrupts flags 60000 5000
	holds '.reports == 0 and .false_alarms == 0 and .missed == .longer and .longer >= 30'
	exits 0 interrupts totals
	holds '.count == 0 and .handler_cycles == 0 and .last_irq == -1'
}

test_a_threads_page_shows_no_other_thread() {
	load
	interrupts privacy
}

test_benchmark_leaves_interrupted_samples_out() {
	load
	exits 0 meters interrupted 100000
	holds '.benchmarks[0] | .samples == 500 and .interrupted >= 10 and .with_interrupts == false and
		.cycles.max < 100010 and (.sample_cycles | length) == 500'
	exits 0 meters interrupted 8000000
	holds '.benchmarks[0] | .with_interrupts and .interrupted == .samples and .cycles.min > 8001000'
}

# The counts must include neither what the clock does after some samples, nor a slow system call.
test_each_sample_has_the_same_instructions() {
	load
	exits 0 meters interrupted 20000 instructions
	holds '.benchmarks[0].events[0] | .slow_reads == false and (.count | .p99 == .median and (.median - 20000 | fabs) <= 10)'
}

few_system_calls() {
	exits 0 spans system-calls
	case $PMCYC_SOURCE in
	module | perf) holds '.calls <= 5 * .switches' ;;
	# Without rseq_cs to watch, a clock asks after an interrupt or a probe, as each takes over 1 µs.
	timer | clock) holds '.calls <= .spans / 500' ;;
	perf-syscall) holds '.calls >= 4 * .spans' ;;
	esac
}

test_short_spans_in_a_row_make_no_system_call() {
	each_source few_system_calls
}

test_nor_do_they_without_rseq() {
	export GLIBC_TUNABLES=glibc.pthread.rseq=0
	each_source few_system_calls
}

no_preemption_is_lost() {
	exits 0 catching-up nested
	is "$out" 0
	exits 0 env GLIBC_TUNABLES=glibc.pthread.rseq=0 catching-up nested
	is "$out" 0
}

test_a_preemption_during_an_inner_span_flags_the_outer_one() {
	each_source no_preemption_is_lost
}

test_counts_from_before_a_fork_are_told_apart() {
	each_counting_source catching-up counts-after-fork
}

test_a_cycles_only_span_is_an_estimate_once_the_module_is_forced_off() {
	load
	exits 0 catching-up forced-off
	holds '(.cycles / 100000 - 1 | fabs) < 0.1 and .flags == 8'
}
