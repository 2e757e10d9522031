# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Whatever the command starts or loads is recorded, or else named with the true reason.
. tests/host/marked/build.sh

# misses NAME REASON COMMAND...: both record and report say so, and of nothing else.
misses() {
	name=$1 reason=$2
	shift 2
	exits 0 pmcyc record "$@"
	has "$(echo "$err" | grep -F "not recorded: $name: ")" "$reason"
	exits 0 pmcyc report --json
	has "$err" "not recorded: $name: "
	holds ".not_recorded | length == 1 and .[0].name == \"$name\" and (.[0].reason | contains(\"$reason\"))"
}

test_daemon_is_followed_with_and_without_a_filter() {
	build families.c families -O1
	for options in '' '--last 16M'; do
		# The first round's message must not be taken for the second's.
		rm -f ready go said
		pmcyc record $options ./families daemon 100000 >/dev/null 2>said &
		eventually grep -qs 'waiting for families (process' said
		# record says so when the parent has exited, which may be before the daemon has run at all.
		eventually test -e ready
		has "$(cat said)" "(process $(cat ready))"
		: >go
		wait $!
		exits 0 pmcyc report --json
		calls request 100001 last_call 1
		holds 'all(.warnings[]; .code != "unmatched")'
	done
}

test_stopping_record_leaves_the_daemon_running() {
	build families.c families -O1
	pmcyc record ./families daemon 3000000 >printed 2>said &
	eventually grep -q 'waiting for' said
	kill -TERM $!
	wait $!
	exits 0 pmcyc report --json
	calls request 1
	warns ''
	: >go
	eventually grep -q 'done' printed
}

test_children_that_record_already_had_are_not_waited_for() {
	build families.c families -O1
	exits 0 sh -c './families quiet >/dev/null & exec pmcyc record ./families'
	: >go
	has "$err" 'recorded'
	eventually test -e ready
}

test_every_way_to_drop_the_environment() {
	build families.c families -O1
	for way in execle execvpe posix_spawn syscall; do
		misses "$PWD/families" 'LD_PRELOAD lacks the recorder' ./families start $way ./families
	done
	misses ./families 'LD_PRELOAD lacks the recorder' ./families start system ./families
	misses "$PWD/families" 'LD_PRELOAD lacks the recorder' --last 64K env LD_PRELOAD=libm.so.6 ./families
	misses "$PWD/families" PMCYC_TRACE env -u PMCYC_TRACE ./families
}

test_program_that_is_started_past_the_c_library() {
	build families.c families -O1
	pmcyc record ./families start unseen ./families quiet >/dev/null 2>said &
	eventually sh -c 'pmcyc report 2>&1 | grep -q "not recorded"'
	: >go
	wait $!
	has "$(cat said)" "not recorded: $PWD/families: it was started with an environment"
}

test_static_child_and_its_script() {
	build families.c static -static 2>/dev/null
	misses "$PWD/static" 'linked statically' sh -c './static; true'
	printf '#!%s\n' "$PWD/static" >script
	chmod +x script
	misses "$PWD/script" 'linked statically' sh -c './script; true'
}

test_another_user_and_setuid() {
	[ "$(id -u)" = 0 ] || skip 'only root can become another user'
	build families.c families -O1
	misses "$PWD/families" 'as another user' ./families start nobody ./families
	chown 65534 families
	chmod u+s families
	misses "$PWD/families" setuid sh -c './families; true'
}

test_failed_exec_and_recorded_children_are_no_gap() {
	build families.c families -O1
	profile sh -c './families start execle ./none; ./families | cat; env ./families'
	calls last_call 3
	warns ''
}

test_fork_after_system_and_more_execs_than_there_are_streams() {
	build families.c families -O1
	profile ./families after-shell
	calls request 1002
	profile --last 64K ./families execs 12400
	calls last_call 1
}

test_process_in_another_pid_namespace() {
	unshare -rpf true || skip 'this machine allows no namespaces'
	build families.c families -O1
	pmcyc record unshare -rpf ./families quiet 1000 >/dev/null 2>&1 &
	# Long enough for the collector to look several times whether it has ended.
	sleep 4
	: >go
	wait $!
	exits 0 pmcyc report --json
	calls request 1001
}

test_library_in_another_namespace() {
	build families.c families -O1
	build plugin.c one.so -shared -fPIC -DNAME=one
	misses "$PWD/one.so" 'dlmopen()' ./families namespace ./one.so
}

# ICU's data is such a library. It may be initialised before the C library is.
test_library_that_needs_no_other() {
	cd "$scratch" || exit
	echo 'const int table[4] = { 1 };' | gcc -x c -shared -fPIC -Wl,--as-needed -o libdata.so -
	echo 'extern const int table[]; int look(void) { return *table; }' |
		gcc -x c -shared -fPIC -o libmiddle.so - -L. -ldata -Wl,-rpath,"$PWD"
	build families.c families -L. -Wl,--no-as-needed -lmiddle -Wl,-rpath,"$PWD"
	profile ./families
	calls last_call 1
	holds '.threads[0].program == "families"'
}

test_childs_work_is_not_in_its_parents_call() {
	build families.c families -O1
	for options in '' '--depth 9'; do
		profile $options ./families forks
		paths_are 'childs_work=1 main/forks=1 main/last_call=1 main/request=1 main=1'
		holds '.functions | map({(.name): .}) | add | .childs_work.total_ns > 1.9e8 and .forks.total_ns <= .forks.max_ns + 1'
	done
}

test_report_of_a_running_recording_has_a_quiet_threads_calls() {
	build families.c families -O1
	for options in '' '--slower-than 1ms' '--last 1M'; do
		rm -f ready go
		pmcyc record $options ./families quiet >/dev/null 2>&1 &
		eventually test -e ready
		eventually pmcyc report --slowest 1 slow_call
		: >go
		wait $!
	done
}

# clang calls no hook for the functions that an exception leaves, and the recorder cannot see this catch.
test_unseen_catch_is_flagged() {
	COMPILER=clang++
	build throws.cpp throws -static-libstdc++ -static-libgcc
	profile ./throws
	warns left-unseen
	COMPILER=g++
	build throws.cpp throws -static-libstdc++ -static-libgcc
	profile ./throws
	warns ''
	holds '.tree as $t | any($t[]; .name == "app::after()" and .calls == 3 and $t[.parent].name == "run")'
}

# The two names are what rustc makes of codec::decode, by default and with its v0 mangling.
test_rusts_names() {
	build calls.c calls -Dleaf=_ZN5codec6decode17h360ddc37d0cdb73aE -Dleaves=_RNvCs36Km2Wpj4Vc_5codec6encode
	profile ./calls leaves 3
	paths_are 'main/codec::encode/codec::decode=3 main/codec::encode=1 main=1'
	profile --skip codec::decode ./calls leaves 3
	paths_are 'main/codec::encode=1 main=1'
}

# Only the new library is described, however many were loaded and unloaded before.
test_each_loaded_file_is_described_once() {
	build calls.c calls
	build plugin.c one.so -shared -fPIC -DNAME=one
	profile ./calls plugins ./one.so ./one.so ./one.so ./one.so
	is "$(grep -aoc 'libc\.so\.6' pmcyc.trace) $(grep -ao "$PWD/one.so" pmcyc.trace | wc -l)" '1 4'
}
