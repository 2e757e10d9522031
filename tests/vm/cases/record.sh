# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The profiler's figures, against work of a known length.
# Random stack offsets would make one system call in 48 slow.
# once: --icount --append randomize_kstack_offset=off

# profile COMMAND...: leaves the functions, by name, in $out.
profile() {
	exits 0 pmcyc record -o "$scratch/trace" "$@"
	printed=$out
	exits 0 pmcyc report --json "$scratch/trace"
	holds ".source == \"${PMCYC_SOURCE:-module}\" and [.warnings[].code] - [\"estimated\"] == []"
	out=$(echo "$out" | jq '.functions | map({(.name): .}) | add')
}

known_lengths_come_out() {
	profile timed known alone
	# An interrupt adds thousands of cycles, and is counted.
	slack=20
	[ $PMCYC_SOURCE != perf-syscall ] || slack=80
	holds ".tiny | .calls == 1000 and (.median_cycles - 101 | fabs) <= $slack"
	# Each of its thousand calls may leave the same error. With slow marks, a tick or two falls into it.
	holds ".parent | (.self_cycles - 1e6 | fabs) < 1000 * $slack + 20000"
	holds '(.parent.total_cycles - .parent.self_cycles - .tiny.total_cycles | fabs) < 3'
	holds '.rare.calls == 1 and .region.kind == "region" and (.rare.file | endswith("timed.c"))'
	holds '.long_one | all(.self_cycles, .total_ns; . / 2e7 - 1 | fabs < 0.02)'
	echo "$out" | jq 'all(.rare.self_cycles / 3000, .region.self_cycles / 5000; . - 1 | fabs < 0.02)' >>"$scratch/near"
}

test_known_lengths_with_each_source() {
	# Under -icount, another CPU's instructions would count too.
	set_others_online 0
	each_source known_lengths_come_out
	# A tick may fall into one of them.
	[ "$(grep -c false "$scratch/near")" -le 1 ] || fail "short calls were over 2% off: $(cat "$scratch/near")"
}

others_cycles_stay_out() {
	profile timed disturbed
	holds '.beside_hog | .disturbed_calls == 1 and (.self_cycles / 5e7 - 1 | fabs) < 0.03 and .total_ns > 8e7'
	holds '.sleeps | .disturbed_calls == 1 and .self_cycles > 0.9e6 and .self_cycles < 1.2e6 and .total_ns > 1e8'
}

a_move_adds_no_cycles() {
	profile timed migrated
	holds '.moves | .disturbed_calls == 1 and .self_cycles > 1.8e6 and .self_cycles < 2.3e6'
}

# Under -icount, a CPU's counter also counts what the other CPU does meanwhile.
test_disturbed_calls_are_flagged() {
	set_others_online 0
	each_source others_cycles_stay_out
}

test_migrated_calls_are_flagged() {
	each_source a_move_adds_no_cycles
}

counts_are_exact() {
	profile calls signals
	holds "{leaf: .leaf.calls, on_alarm: .on_alarm.calls} == $printed"
	profile guest/calls forks
	holds '.leaf.calls == 321'
}

test_signals_and_forks_with_each_source() {
	each_counting_source counts_are_exact
}

test_jumps_regions_and_threads() {
	load
	exits 0 as_user "pmcyc record -o $scratch/own calls jumps && pmcyc report --tree $scratch/own"
	is "$(echo "$out" | grep -cE '^ {4}roomy +4 ')" 1
	profile calls threads
	holds '.leaf.calls == 6000'
	profile calls regions a
	holds '.a.calls == 1 and .outer.calls == 1'
	profile example-regions
	holds '.sort.total_cycles > .compare.total_cycles and .prepare.calls == 1'
}

test_no_figure_is_wrong_and_unmarked() {
	set_others_online 0
	load
	profile hot
	holds '.hot.uncertain and .mix.uncertain and (.cold | .uncertain == false and (.total_cycles / 7e7 - 1 | fabs) < 0.25)'
	# The first return would have the loader's lazy binding in it.
	holds 'all(.first, .second; .total_cycles - 101 | fabs <= 20)'
}

hazards_are_survived() {
	for case in jumps:5 vforks:3 ifunc:1 small-stack:20000 'threads 50:50'; do
		profile hazards ${case%:*}
		holds ".leaf.calls == ${case#*:} and .main.unfinished_calls == 0"
	done
}

test_hazards_with_each_counting_source() {
	each_counting_source hazards_are_survived
}

fragile_programs_are_unchanged() {
	profile fragile storm 100
	holds "{work: .work.calls, handled: .on_alarm.calls} == ($printed | {work, handled})"
	profile fragile floating-point
	is "$(echo "$printed" | jq .answer)" 0
}

test_signals_and_floating_point_with_each_counting_source() {
	each_counting_source fragile_programs_are_unchanged
}

# With 200 descriptors, 6 threads may have a counter of perf-syscall's.
crowd_keeps_its_descriptors() {
	exits 0 pmcyc record -o "$scratch/trace" sh -c 'ulimit -n 200; exec fragile crowd 60 185'
	said=$err
	exits 0 pmcyc report --json "$scratch/trace"
	holds '.functions[] | select(.name == "work").calls == 60'
	if [ $PMCYC_SOURCE = perf-syscall ]; then
		has "$said" 'the exact cycles of some threads of fragile'
		holds '.not_recorded[0].kind == "cycles" and (.threads | map(select(.source == "timer")) | length) == 55'
	else
		holds "all(.threads[]; .source == \"$PMCYC_SOURCE\") and .not_recorded == []"
	fi
}

test_threads_leave_the_program_its_descriptors() {
	each_counting_source crowd_keeps_its_descriptors
}

test_threads_beyond_the_limit_of_mappings_still_count_cycles() {
	load
	exits 0 pmcyc record -o "$scratch/trace" fragile crowd 1300
	# Each thread's stack is two mappings.
	holds '.answer < 2 * 1300 + 1024 + 100'
	exits 0 pmcyc report --json "$scratch/trace"
	holds '.estimated == false and (.functions[] | select(.name == "work").calls == 1300)'
}

test_recorder_and_the_programs_clock_do_not_disturb_each_other() {
	load
	profile timed with-a-clock
	holds "(.rare.median_cycles / 3000 - 1 | fabs) < 0.02 and $printed > 3000 and $printed < 3200"
}

test_filter_keeps_the_figures() {
	load
	exits 0 pmcyc record -o "$scratch/trace" --skip tiny --last 1M timed known
	exits 0 pmcyc report --json "$scratch/trace"
	holds '.left_out.skipped == 1000 and (.functions | map({(.name): .}) | add |
		(.parent.self_cycles / 1.1e6 - 1 | fabs) < 0.15 and (.long_one.total_ns / 2e7 - 1 | fabs) < 0.05)'
}

test_cpus_without_the_counter_give_estimates() {
	load cpus=0
	exits 0 on_cpu 0 pmcyc record -o "$scratch/trace" timed migrated
	exits 0 pmcyc report --json "$scratch/trace"
	holds '.source == "module" and .estimated and any(.functions[]; .name == "rare" and .self_cycles > 2900)'
}

test_full_disk_is_an_error() {
	mkdir "$scratch/small"
	mount -t tmpfs -o size=200k none "$scratch/small"
	exits 1 pmcyc record -o "$scratch/small/trace" calls leaves 20000
	has "$err" 'marks were lost: No space left'
	exits 0 pmcyc report --json "$scratch/small/trace"
	holds '.warnings[0].code == "lost" and .calls > 1000'
	umount "$scratch/small"
}
