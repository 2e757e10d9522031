# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc record --events, on work with known instructions and page faults.
# boot: --icount --smp 1 --append randomize_kstack_offset=off

patched='--function thousand_nops --function touch_pages delayed'
of='def event($function; $name): .functions[] | select(.name == $function).events[] | select(.name == $name);'

profile() {
	exits 0 "$@"
	said=$err
	exits 0 pmcyc report --json "$scratch/trace"
}

record() {
	profile pmcyc record -o "$scratch/trace" "$@"
}

# counts_are_right THREADS EVENT: each has made 19 calls that touch 50 pages, and one that touches 250.
counts_are_right() {
	holds "$of event(\"touch_pages\"; \"page-faults\") | .total == $1 * 1200 and .median == 50"
	holds "$of event(\"thousand_nops\"; \"page-faults\").total == 0"
	holds "$of event(\"thousand_nops\"; \"$2\") | (.total / $1 / 200 - 1001 | fabs) <= 2 and .uncertain == false"
	holds 'all(.functions[]; .counted_calls == .calls) and all(.warnings[], { code: "" }; .code != "uncounted")'
}

counts_with_any_source() {
	record -e instructions:u,page-faults $patched events
	counts_are_right 1 instructions:u
	holds '.functions[] | select(.name == "thousand_nops") | (.ipc - 1 | fabs) < 0.02'
}

test_instructions_and_page_faults_are_right_with_each_source() {
	each_source counts_with_any_source
}

test_compiled_in_marks_and_the_marks_own_events() {
	load
	record -e instructions:u,page-faults delayed-marked events
	counts_are_right 1 instructions:u
	# The 220 calls inside it have about 500,000 instructions of the recorder's between them.
	holds "$of"'(event("count_events"; "instructions:u").total - 200200 - event("touch_pages"; "instructions:u").total) | . > 0 and . < 15000'
}

test_reads_in_user_space_make_no_system_call() {
	needs_user_access
	load
	record -e instructions $patched events
	has "$said" 'sysctl kernel.perf_user_access=1'
	user_access 1
	record -e instructions $patched events
	is "$(echo "$said" | grep -c 'system calls')" 0
	# The counters are read one after the other. An interrupt between two reads is in one total
	# only, and moves the IPC of so short a function by 5%. The medians do not have it.
	holds '.functions[] | select(.name == "thousand_nops") | (.events | length) == 2 and
		all(.events[]; (.median - 1001 | fabs) <= 8) and (.median_cycles - 1001 | fabs) <= 10'
}

# Here an instruction is a cycle, in the kernel too. So the IPC is 1 whatever falls into a call,
# provided that its cycles and its instructions cover the same stretch.
test_ipc_is_right_for_a_call_that_leaves_its_cpu() {
	load
	record -e instructions --function usleep delayed events
	holds '.functions[] | select(.name == "usleep") | (.ipc - 1 | fabs) < 0.02 and .disturbed_calls == 20'
	holds '.functions[] | select(.name == "usleep") | [.events[].name] == ["instructions", "cpu-cycles"]'
}

threads_are_counted() {
	record -e instructions:u,page-faults $patched events 3
	counts_are_right 5 instructions:u
}

test_threads_and_a_forked_child() {
	load
	threads_are_counted
	! has_user_access || { user_access 1 && threads_are_counted; }
}

# Under a tracer, each retry of a mark is switched out again, until the recorder gives up retrying.
test_counts_are_right_again_after_a_tracer_has_left() {
	load
	record -e instructions:u,page-faults --function request $patched after-a-tracer
	counts_are_right 1 instructions:u
}

test_slowest_call_differs_from_a_typical_one() {
	load
	for filter in '' '--slower-than 500us' '--last 1M'; do
		record -e instructions:u,page-faults $filter $patched events
		counts_are_right 1 instructions:u
		exits 0 pmcyc report --json --slowest 1 touch_pages "$scratch/trace"
		holds '.slowest[0].events[1] | .name == "page-faults" and .count == 250 and .typical == 50'
	done
	exits 0 pmcyc report --slowest 1 touch_pages "$scratch/trace"
	echo "$out" | grep -qE 'page-faults +250 +50 +\+200$'
}

test_names_are_those_of_monitor() {
	load
	record -e '{r8:u,INST_RETIRED:u}' -e minor-faults:u,context-switches,task-clock --function usleep $patched events
	holds "$of"'[event("thousand_nops"; "r8:u", "INST_RETIRED:u").median] | length == 2 and all(. - 1001 | fabs <= 8)'
	holds "$of"'event("touch_pages"; "minor-faults:u").total == 1200 and event("usleep"; "context-switches").median == 1'
	refuses 1 'nearest' pmcyc record -e instrucions true
	refuses 1 'unsupported here' pmcyc record -e l2d_cache_refill true
}

test_events_that_do_not_fit_are_refused() {
	load
	refuses 1 'only 6 of these 8 PMU events fit' pmcyc record -e cycles,r8,r8:u,r8:k,r11,r11:u,r11:k,instructions true
	start rival rival fill 0
	refuses 1 'only 0 of these 1 PMU events fit' pmcyc record -e instructions true
	finish rival
}

test_an_ordinary_user() {
	load
	refuses 1 'perf_event_paranoid=3' as_user pmcyc record -o "$scratch/trace" -e instructions true
	profile as_user pmcyc record -o "$scratch/trace" -e page-faults $patched events
	holds "$of"'event("touch_pages"; "page-faults").total == 1200'
	paranoid 2
	profile as_user pmcyc record -o "$scratch/trace" -e instructions,page-faults $patched events
	counts_are_right 1 instructions
	# The instructions leave out the kernel, so the IPC's cycles must too.
	holds '.functions[] | select(.name == "touch_pages") | .events[0].user_only and .events[2].name == "cpu-cycles:u" and (.ipc - 1 | fabs) < 0.05'
}

test_threads_beyond_the_descriptors_are_named() {
	load
	profile sh -c "ulimit -n 64 && pmcyc record -o $scratch/trace -e instructions:u $patched events 5"
	has "$said" 'not recorded: the events of some threads of delayed'
	holds '.functions[] | select(.name == "thousand_nops") | .calls == 1400 and .counted_calls < .calls and (.events[0].per_call - 1001 | fabs) <= 2'
	holds 'any(.warnings[]; .code == "uncounted")'
}

test_attaching_counts_and_gives_the_counters_back() {
	needs_user_access
	load
	start service delayed serve
	pid=$(cat "$scratch/job-service.pid")
	refuses 1 'perf_user_access=1' pmcyc record -o "$scratch/trace" --pid $pid -e instructions --function thousand_nops
	user_access 1
	record --pid $pid -e instructions:u,page-faults --function thousand_nops --duration 0.1
	holds "$of"'event("thousand_nops"; "instructions:u") | (.per_call - 1001 | fabs) <= 2'
	is "$(grep -c perf_event /proc/$pid/maps)$(find /proc/$pid/fd -type l -exec readlink {} \; | grep -c perf_event)" 00
	finish service
}

test_a_child_goes_on_in_a_mark_that_a_signal_interrupted() {
	needs_user_access
	load
	user_access 1
	exits 0 pmcyc record -o "$scratch/trace" -e instructions --function request delayed forks
}
