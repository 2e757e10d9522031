# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The header inside other people's programs: their builds, libraries, descriptors and sandboxes.
# With random stack offsets, system calls differ in cost.
# once: --icount --append randomize_kstack_offset=off

builds=$(echo /job/guest/library-*.so)
one=/job/guest/library-gcc-O2.so
another=/job/guest/library-clang-O2.so

# overheads_are_within LOW HIGH MOST [EXCUSE]: 100 nops read as LOW to HIGH cycles in an optimised file, and
# as LOW to MOST in another, whichever file opened the clock. EXCUSE is jq for the readings that may be lower.
overheads_are_within() {
	exits 0 libraries overheads $builds
	holds 'length == 100'
	out=$(echo "$out" | jq -s "map((if .user | test(\"O[0g]\") then $3 else $2 end) as \$high |
		(if ${4:-false} then 0 else $1 end) as \$low |
		select([.cycles, .untimed] | min < \$low or max > \$high))")
	is "$out" '[]'
}

overheads_are_right() {
	case $PMCYC_SOURCE in
	module | perf) overheads_are_within 100 104 145 ;;
	# A tick is 16 cycles.
	timer) overheads_are_within 84 120 156 ;;
	# These two read through the C code of each file, so builds differ within their noise.
	# For clock, that is up to one tick, beside the tick by which any reading may be rounded.
	clock) overheads_are_within 68 132 200 ;;
	# The system call costs ten times this work. A count that is over a quarter low must be flagged.
	perf-syscall) overheads_are_within 75 160 300 '.below_noise == 1' ;;
	esac
}

test_no_build_reads_low_and_optimised_ones_are_exact() {
	each_source overheads_are_right
}

test_overhead_of_events_is_right_in_each_build() {
	for allowed in 0 1; do
		! has_user_access || user_access $allowed
		exits 0 libraries events $builds
		out=$(echo "$out" | jq -s 'length, map(select((.count - 100 | fabs) > 4))')
		holds '. == [100, []]'
	done
}

nested_span_is_right() {
	exits 0 libraries nested $another
	holds '.flags == 0 and (.inner - 1000 | fabs) <= 20'
	# Two clocks that both watch rseq_cs take it from each other, and each then asks the kernel.
	case $PMCYC_SOURCE in
	module | perf) holds '(.other / .same - 1 | fabs) <= 0.05' ;;
	*) holds '.other - .same < 2500' ;;
	esac
}

test_clocks_do_not_disturb_each_other() {
	each_source nested_span_is_right
}

clock_outlives_its_library() {
	exits 0 libraries unload $another $one
	holds "(. - 100 | fabs) <= 4 + $(compilers_share)"
}

test_library_can_be_unloaded_with_a_clock_open() {
	each_counting_source clock_outlives_its_library
}

test_descriptors_are_the_programs() {
	each_counting_source sh -ec 'for test in closed closed-for-good reused-by-a-clock daemonised; do daemon $test; done'
}

test_events_leave_descriptors_alone() {
	daemon events
	! has_user_access || user_access 1
	daemon events
}

test_closing_a_zeroed_clock_does_nothing() {
	daemon zeroed </dev/null
}

test_clock_holds_the_module_without_its_descriptor() {
	load
	start holder daemon hold
	exits 1 rmmod pmcyc
	finish holder
}

recorder_goes_on() {
	exits 0 pmcyc record -o "$scratch/trace" -- daemon recorded
	exits 0 pmcyc report --json "$scratch/trace"
	holds '.functions | map(select(.name == "work")) | length == 1 and
		all(.calls == 80 and .total_cycles > 7900000 and .total_cycles < 8800000)'
}

test_recorder_leaves_descriptors_alone() {
	each_counting_source recorder_goes_on
}

test_any_one_system_call_may_fail() {
	each_source sandbox each-call-fails
}

test_no_other_system_call_is_made() {
	each_source sandbox all-others-kill
	GLIBC_TUNABLES=glibc.pthread.rseq=0 sandbox all-others-kill
}

test_stamps_have_one_zero() {
	load
	sources=4
	! has_user_access || { user_access 1 && sources=5; }
	is "$(stamps one-zero)" $sources
}

test_stamps_convert_and_follow_ntp() {
	exits 0 stamps ntp
	holds 'length == 7 and all(.[]; ([.monotonic, .realtime] | max) <= .stated and all(.back[]; fabs <= 2))'
	holds 'all(.[] | select(.when != "unsynced"); ([.monotonic, .realtime] | max) <= 100)'
	holds '.[1].monotonic > 30000 and .[5].stated <= 500'
}
