# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154 # the harness sets the variables
# Spans of a thread whose system calls change in cost, as they do once it has used SVE.
# With random stack offsets, Linux 6.12 makes one system call in 48 much dearer.
# boot: --icount --smp 1 --cpu max,pauth=off --append randomize_kstack_offset=off

first_span_is_exact() {
	exits 0 "$@" sve
	# Linux 6.1 and older forget a thread's use of SVE at its next system call.
	case $(uname -r) in
	5.* | 6.1.*) holds 'all(.[]; .change | fabs < 3)' ;;
	*) holds 'all(.[]; .change | fabs > 20)' ;;
	esac
	# Kernel threads preempt some spans. Of the others, a tick may fall in one.
	holds 'map(select(.preempted == 0)) | (map([.timed, .used]) | unique | length == 4) and
		(map(select(.flags != 0 or (.cycles - 100 | fabs) > 3 or
			.timed == 1 and (.ns - 100 | fabs) > 3.2)) | length <= 1)'
}

test_first_span_after_a_change_is_exact() {
	each_counting_source first_span_is_exact spans
}

test_first_span_after_a_change_is_exact_for_a_user() {
	each_counting_source first_span_is_exact as_user spans
}
