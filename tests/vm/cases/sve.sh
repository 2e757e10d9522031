# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154 # the harness sets the variables
# Spans of a thread whose system calls change in cost, as they do once it has used SVE.
# With random stack offsets, Linux 6.12 makes one system call in 48 much dearer.
# boot: --icount --smp 1 --cpu max,pauth=off --append randomize_kstack_offset=off

first_span_is_right() {
	exits 0 "$@" sve
	# Linux 6.1 and older forget a thread's use of SVE at its next system call.
	case $(uname -r) in
	5.* | 6.1.*) holds 'all(.[]; .change | fabs < 3)' ;;
	*) holds 'all(.[]; .change | fabs > 20)' ;;
	esac
	# Kernel threads preempt some spans. Of the others, a tick may fall in one.
	out=$(echo "$out" | jq -s 'map(select(.preempted == 0))')
	holds 'map([.timed, .used]) | unique | length == 4'
	# perf-syscall's count then disagrees with the timer, whose tick is 16 cycles, and is not used.
	if [ "$PMCYC_SOURCE" = perf-syscall ]; then
		# With PREEMPT_RT, the cost of read() also changes by itself, by nearly as much as SVE changes it. Where the two
		# cancel, the count is 25 cycles low, which the timer cannot show. Such a span has only PMCYC_BELOW_NOISE.
		! has_preempt_rt || out=$(echo "$out" | jq 'map(select(.flags != 16 or (.cycles - 75 | fabs) > 8))')
		holds 'map(select((.cycles - 100 | fabs) > 16 or .flags < 16)) | length <= 1'
	else
		holds 'map(select(.flags != 0 or (.cycles - 100 | fabs) > 3 or
			.timed == 1 and (.ns - 100 | fabs) > 3.2)) | length <= 1'
	fi
}

test_first_span_after_a_change_is_right() {
	each_counting_source first_span_is_right spans
}

test_first_span_after_a_change_is_right_for_a_user() {
	each_counting_source first_span_is_right as_user spans
}
