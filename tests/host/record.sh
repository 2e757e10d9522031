# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc record, on this machine's programs.
. tests/host/marked/build.sh

test_recursion_counts_once_in_the_total() {
	build calls.c calls
	profile ./calls fib 15
	calls fib 1973 main 1
	warns ''
	holds '.functions | map({(.name): .}) | add | .fib.total_cycles <= .main.total_cycles'
}

test_threads_fork_and_exec() {
	build calls.c calls
	profile ./calls threads
	exits 0 pmcyc report --json --threads
	holds '.threads as $t | [.functions[] | select(.name == "leaf") | "\($t[.thread].name) \(.calls)"] | sort == ["one 3000", "two 3000"]'
	profile sh -c './calls forks; true'
	calls fib 114626
	out=$(echo "$out" | jq '.tree[] |= if .name == "fib" then .calls = 0 else . end')
	paths_are 'leaves/leaf=20 leaves=1 main/forks/leaves/leaf=1 main/forks/leaves=1 main/forks=1 main/leaves/leaf=300 main/leaves=1 main=2'
	warns ''
}

test_signal_handlers_lose_no_call() {
	build calls.c calls -O2
	profile ./calls signals
	calls leaf "$(echo "$printed" | jq .leaf)" on_alarm "$(echo "$printed" | jq .on_alarm)"
	warns ''
}

test_longjmp() {
	for options in -O0 '-O2 -fno-inline -D_FORTIFY_SOURCE=2'; do
		build calls.c calls $options
		profile ./calls jumps
		paths_are 'main/jumps/doomed/jump_out=4 main/jumps/doomed=4 main/jumps/roomy=4 main/jumps=1 main=1'
	done
}

test_exceptions_also_in_a_plugin() {
	thrower='void app::thrower<int>(int)'
	build calls.c calls
	for COMPILER in g++ clang++; do
		build throws.cpp throws
		profile ./throws
		paths_are "main/run/app::after()=3 main/run/$thrower/$thrower/$thrower=3 main/run/$thrower/$thrower=3 main/run/$thrower=3 main/run=1 main=1"
	done
	build throws.cpp throws.so -shared -fPIC
	profile ./calls plugins ./throws.so
	calls "$thrower" 9
}

test_libraries_that_take_each_others_place() {
	build calls.c calls
	build plugin.c one.so -shared -fPIC -DNAME=one
	build plugin.c two.so -shared -fPIC -DNAME=two
	profile ./calls plugins ./one.so ./two.so ./one.so
	calls one 2 two 1 run 3
}

test_regions_with_and_without_functions() {
	build calls.c calls
	profile ./calls regions a b a
	paths_are 'main/regions/outer/a/leaves/leaf=400 main/regions/outer/a/leaves=2 main/regions/outer/a=2 main/regions/outer/b/leaves/leaf=200 main/regions/outer/b/leaves=1 main/regions/outer/b=1 main/regions/outer/open_region=3 main/regions/outer=1 main/regions=1 main=1'
	build calls.c calls -fno-instrument-functions -no-pie -fno-pie
	./calls regions a
	profile ./calls regions a
	paths_are 'outer/a=1 outer=1'
	build calls.c calls -fno-instrument-functions -DPMCYC_NO_TRACE
	exits 1 grep pmcyc_recorder "$(strip calls && echo calls)"
}

test_itt_pause_frames_and_names() {
	build itt.c itt
	profile ./itt
	paths_are 'end_frame=1 main/task/after=1 main/task/before=1 main/task=2 main=1'
	warns ''
	holds '.threads[0].name == "painter" and any(.functions[]; .name == "scene" and .kind == "frame" and .total_ns > 2e6)'
}

test_calls_stay_open_through_a_pause_wherever_the_stack_is() {
	build itt.c itt
	profile ./itt stacks
	paths_are 'around_a_pause/high=1 around_a_pause/low=1 around_a_pause=2 main/on_two_stacks=1 main=1'
}

test_itt_task_that_begins_in_a_pause_and_forks() {
	build itt.c itt
	profile ./itt nested
	holds '.tree as $t | [$t[] | select(.name == "inner" or .name == "second") | $t[.parent].name] == ["task", "task"]'
	holds '.tree as $t | all($t[] | select(.name == "task"); $t[.parent].name == "begins_in_a_pause")'
	warns ''
	profile ./itt forks
	calls child 30
}

test_input_output_and_status_pass_through() {
	cd "$scratch" || exit
	is "$(echo in | pmcyc record -o trace -- sh -c 'cat; echo err >&2' 2>errors)" in
	is "$(head -n 1 errors)" err
	exits 7 pmcyc record sh -c 'exit 7'
	exits 143 pmcyc record sh -c 'kill $PPID; exec sleep 100'
}

test_kill_9_leaves_a_trace() {
	build calls.c calls
	exits 137 pmcyc record ./calls die 90000
	exits 0 pmcyc report --json
	calls leaf 90000
	holds '.functions[] | select(.name == "main").unfinished_calls == 1'
	exits 137 setsid -w sh -c 'setsid pmcyc record ./calls die 700 all & wait $!'
	exits 0 pmcyc report --json
	calls leaf 700
	warns interrupted
}

test_closed_descriptors_and_size_limits() {
	build calls.c calls
	profile ./calls closes 50000
	calls leaf 50000
	exits 1 sh -c 'ulimit -f 200; pmcyc record ./calls leaves 50000'
	has "$err" 'marks were lost: File too large'
}

test_it_says_why_nothing_was_recorded() {
	build calls.c static -static 2>/dev/null
	exits 0 pmcyc record ./static
	has "$err" 'static: it is linked statically'
	# A file that may not be executed does not hide the program that comes later in PATH.
	mkdir first && : >first/static
	exits 0 env PATH="$PWD/first:$PWD:$PATH" pmcyc record static
	has "$err" 'static: it is linked statically'
	exits 0 pmcyc record true
	has "$err" 'no marks ran; name functions with --function (on ARM64), build the program with -finstrument-functions'
	exits 0 pmcyc report
	has "$err" -finstrument-functions
}

# A trace has the command line, and the program's addresses.
test_a_trace_and_its_working_file_are_private() {
	build calls.c calls
	umask 0
	for filter in '' '--depth 5'; do
		: >.pmcyc.trace.recording
		exits 0 pmcyc record $filter -- sh -c './calls fib 5 >/dev/null; stat -c %a pmcyc.trace .pmcyc.trace.recording'
		is "$(echo "$out" | xargs) $(stat -c %a pmcyc.trace)" '600 600 600'
	done
}

test_an_old_file_is_never_lost() {
	cd "$scratch" || exit
	echo old >trace
	refuses 127 'cannot run ./none' pmcyc record -o trace ./none
	is "$(cat trace*)" old
	exits 0 pmcyc record -o trace true
	is "$(cat trace.old)" old
	refuses 1 'regular file' pmcyc record -o /dev/null true
	refuses 2 'needs a command' pmcyc record -o trace
	refuses 2 'the trace itself' pmcyc report trace -o ./trace
}
