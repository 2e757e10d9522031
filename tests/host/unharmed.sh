# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The recorder does not change the program, and nothing that befalls pmcyc record hurts it.
. tests/host/marked/build.sh

manual=$PWD/Documentation

test_caught_stack_overflow() {
	build fragile.c fragile -O1 -lm
	profile ./fragile overflow
	calls work 3 jump_back 3
}

test_no_floating_point_exception_is_raised() {
	build fragile.c fragile -O1 -lm
	profile ./fragile floating-point
	is "$(echo "$printed" | jq -c '[.work, .answer]')" '[100,0]'
}

test_handlers_lose_no_call_while_threads_start_and_end() {
	build fragile.c fragile -O1 -lm
	profile ./fragile storm 1500
	calls work "$(echo "$printed" | jq .work)" on_alarm "$(echo "$printed" | jq .handled)"
	warns ''
}

test_recording_goes_on_after_jumps_out_of_marks() {
	build fragile.c fragile -O1 -lm
	profile ./fragile jumps-out
	calls jump_back "$(echo "$printed" | jq .handled)" work_briefly 1
	holds '.tree as $t | any($t[]; .name == "work" and .calls == 300 and $t[.parent].name == "work_briefly")'
}

# allowed_by PAGE SECTION: the system calls in the first column of that section's table.
allowed_by() {
	sed -n "/^#* $2\$/,/^#/s/^| \(\`[^|]*\).*/\1/p" "$manual/$1" | grep -oE '[a-z_0-9]+' | sed 's/.*/ALLOW(&)/' | xargs
}

test_only_the_manuals_system_calls_are_made() {
	build fragile.c fragile -O1 -lm "-DALLOWED=$(allowed_by recorder.md 'System calls')"
	profile ./fragile sandboxed 200000 and-forks
	calls work 400000
	# A filter that suits a clock is enough for a program with one thread and few calls.
	build fragile.c fragile -O1 -lm "-DALLOWED=$(allowed_by embedding.md Sandboxes)"
	profile ./fragile sandboxed 10000
	calls work 10000
	build fragile.c fragile -O1 -lm
	exits 159 pmcyc record ./fragile sandboxed 200000
}

test_threads_take_no_mappings_or_descriptors() {
	build fragile.c fragile -O1 -lm
	alone=$(./fragile crowd 3000 | jq .answer)
	profile sh -c 'ulimit -n 64; exec ./fragile crowd 3000 50'
	calls work 3000
	[ "$(echo "$printed" | jq .answer)" -lt $((alone + 1100)) ] || fail "$printed, against $alone mappings"
}

test_death_by_a_signal_is_said() {
	cd "$scratch" || exit
	exits 139 pmcyc record sh -c 'kill -SEGV $$'
	has "$err" 'was killed by signal 11: Segmentation fault'
}

# in_background OPTION... COMMAND...: records it, and returns once it is ready. $recording is pmcyc's ID.
in_background() {
	rm -f ready go
	pmcyc record "$@" >printed 2>said &
	recording=$!
	eventually test -e ready
}

# ends_with STATUS: lets the program go on, and waits for the recording.
ends_with() {
	: >go
	exits $1 wait $recording
}

program_has_finished() {
	grep -q 'done' printed
}

collector() {
	grep -l '^pmcyc-collector$' /proc/[0-9]*/comm 2>/dev/null | cut -d / -f 3 | while read -r pid; do
		[ "$(readlink /proc/$pid/cwd)" != "$PWD" ] || echo $pid
	done
}

# The program then makes three times as many calls as the channel holds.
test_program_outlives_record_and_its_collector() {
	build families.c families -O1
	for victim in 'KILL $recording' 'KILL $(collector)' 'STOP $(collector)'; do
		in_background --last 1M ./families quiet 3000000
		eval "kill -$victim"
		: >go
		eventually program_has_finished
		case $victim in
		*recording) ends_with 137 ;;
		KILL*) ends_with 1 && has "$(cat said)" 'the process that writes the trace has died' ;;
		*) kill -CONT "$(collector)" && ends_with 1 && has "$(cat said)" 'marks were lost: pmcyc record was stopped' ;;
		esac
		exits 0 pmcyc report --json
		[ "$(cat pmcyc.trace .pmcyc.trace.recording 2>/dev/null | wc -c)" -le $((1024 * 1024 + 128)) ]
	done
	holds 'any(.warnings[]; .code == "lost")'
}

test_daemon_survives_a_truncated_trace() {
	build families.c families -O1
	in_background ./families daemon 50000
	: >pmcyc.trace
	: >.pmcyc.trace.recording
	ends_with 1
	program_has_finished
}

test_filters_bound_the_disk_while_the_program_outruns_them() {
	build families.c families -O1
	for option in --max-size --last; do
		in_background $option 256K ./families busy
		eventually sh -c 'pmcyc report --json 2>/dev/null | jq -e ".left_out.for_size > 3000000" >/dev/null'
		[ "$(wc -c <.pmcyc.trace.recording)" -le 262144 ]
		kill -TERM $recording
		exits 143 wait $recording
	done
}

test_last_keeps_the_newest_after_many_threads_processes_and_names() {
	build families.c families -O1
	for case in '10000 threads' '2000 processes' '60000 names'; do
		profile --last 128K ./families churn $case
		calls last_call 1
		[ "$(wc -c <pmcyc.trace)" -le 131072 ]
		holds ".calls > 100 and .calls + .left_out.for_size == ${case% *} + 3"
		holds 'all(.functions[]; .name | test("^(main|request|last_call|0+[0-9]+)$")) and all(.threads[]; .name == "families")'
	done
}
