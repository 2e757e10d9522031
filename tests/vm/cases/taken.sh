# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Another pinned event wants PMCCNTR, as the NMI watchdog does.
# boot: --icount=3
# long:

allow_for_emulator_resets

test_no_cpu_to_serve() {
	start rival rival pinned 0 1
	exits 1 load
	has "$err" 'busy'
	# Any user may be able to read the kernel's log, so it names no process.
	is "$(dmesg | grep -c "pmcyc: no CPU to serve: .*(holder: a process)")" 1
	no_files_are_left
	exits 1 pmcyc status --json
	holds 'all(.cpus[]; .state == "taken" and (.fix | contains("nmi_watchdog=0")))'
	finish rival
	load
}

test_taken_at_load_and_taken_back() {
	start rival rival pinned 1
	load
	in_state 1 taken
	can_read 0
	cannot_read 1
	is "$(clocks open 1)" EBUSY
	exits 1 pmcyc status --json
	holds ".cpus[1] | .state == \"taken\" and (.cause | contains(\"$(pidof rival), rival\")) and
		(.fix | contains(\"kill $(pidof rival)\"))"
	finish rival
	eventually state_is 1 on
	start reader reader 1 300
	finish reader
}

test_only_root_learns_who_holds_the_counter() {
	start rival rival pinned 1
	load
	exits 1 as_user cat $sys/cpu1/holder
	exits 1 as_user pmcyc status --json
	holds '.cpus[1] | .state == "taken" and .holder == "" and (.fix | contains("sudo pmcyc status"))'
	holds "tostring | contains(\"rival\") or contains(\"$(pidof rival)\") | not"
	finish rival
}

test_holders_name_stays_text() {
	odd=$(printf '%s/a"\n\377<' "$scratch")
	cp guest/rival "$odd"
	start rival "$odd" pinned 1
	load
	exits 1 pmcyc status --json
	holds '.cpus[1].holder | contains("\\n") and endswith("<")'
	finish rival
}

test_taken_while_off() {
	load
	pmcyc disable
	start rival rival pinned 1
	pmcyc enable
	# Ours is the older event, so the other moves to another counter.
	start_readers
	finish rival
	finish_readers
}

test_older_event_cannot_displace_ours() {
	start rival rival later 1 "$scratch/go"
	load repair=0
	start_readers
	touch "$scratch/go"
	eventually test ! -e "$scratch/go"
	start churn rival churn 1
	sleep 0.3
	finish churn
	in_state 1 on
	finish rival
	finish_readers
}

test_older_event_gives_way_after_switching() {
	start rival rival later 1 "$scratch/go"
	load
	pmcyc disable
	touch "$scratch/go"
	eventually test ! -e "$scratch/go"
	exits 0 pmcyc enable
	start_readers
	finish rival
	finish_readers
}

test_newer_pinned_events_get_other_counters() {
	load
	start_readers
	start rival rival fill 1
	finish rival
	finish_readers
}

test_exclusive_event_shuts_access_until_it_ends() {
	start rival rival later 1 "$scratch/go" exclusive
	load
	start reader reader 1 300
	before=$(on_cpu 1 poke cycles)
	touch "$scratch/go"
	eventually state_is 1 taken
	# A signal, and not the other event's values or a frozen count.
	finish reader $SIGILL
	cannot_read 1
	has "$(cat $sys/cpu1/holder)" rival
	finish rival
	eventually state_is 1 on
	exits 0 on_cpu 1 poke cycles
	holds ". > $before"
}

test_unloading_while_waiting() {
	start rival rival pinned 1
	load
	rmmod pmcyc
	finish rival
	sleep 0.3
	cannot_read $cpus
}
