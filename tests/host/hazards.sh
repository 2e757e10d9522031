# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A program that runs alone runs under pmcyc record, and its calls nest as they did.
. tests/host/marked/build.sh

test_jumps_and_exceptions_through_inlined_functions() {
	for COMPILER in gcc clang; do
		build hazards.c hazards -O2
		profile ./hazards jumps
		paths_are 'main/jumps/leaf=5 main/jumps/parse/fail=5 main/jumps/parse=5 main/jumps=1 main=1'
	done
	for COMPILER in g++ clang++; do
		build inlined.cpp inlined -O2
		profile ./inlined
		paths_are 'main/after()=3 main/catches()/after()=3 main/catches()/passes()/fail()=3 main/catches()/passes()=3 main/catches()=3 main/passes()/fail()=3 main/passes()=3 main=1'
		warns ''
	done
}

test_vfork_ifunc_and_deepbind() {
	build hazards.c hazards -DWITH_IFUNC
	profile ./hazards vforks
	paths_are 'main/vforks/leaf=3 main/vforks=1 main=1'
	profile ./hazards ifunc
	calls leaf 1
	for options in -Wl,-z,now -fno-plt; do
		build plugin.c one.so -shared -fPIC -DNAME=one $options
		profile ./hazards deepbind ./one.so
		paths_are 'main/run/one=1 main/run=1 main=1'
	done
}

test_sanitizers() {
	for case in gcc:address gcc:thread gcc:undefined gcc:leak clang:address clang:thread clang:memory; do
		COMPILER=${case%:*}
		build hazards.c hazards -fsanitize=${case#*:}
		echo "$case"
		exits 0 setarch -R ./hazards threads 2
		for scenario in 'jumps:5' 'threads 2:2' 'serve 700:2101'; do
			profile setarch -R ./hazards ${scenario%:*}
			calls leaf ${scenario#*:}
		done
	done
}

test_small_signal_stack_and_many_threads() {
	build hazards.c hazards -Wl,-z,now
	profile ./hazards small-stack
	calls leaf 20000
	profile sh -c 'ulimit -n 64; exec ./hazards threads 10000'
	calls leaf 10000
	warns ''
}

test_busy_threads_lose_nothing_with_and_without_the_helper() {
	build hazards.c hazards
	for prefix in env 'taskset -c 0'; do
		exits 0 $prefix pmcyc record ./hazards busy
		exits 0 pmcyc report --json
		calls leaf 600000
		warns ''
	done
}

test_truncated_trace_fails_record_and_not_the_program() {
	build hazards.c hazards
	for options in '--depth 9' ''; do
		exits 1 pmcyc record $options ./hazards truncate pmcyc.trace
		is "$out" "done"
		has "$err" 'was truncated or replaced'
	done
	exits 0 pmcyc report --json pmcyc.trace.rescued
	calls leaf 50010
}

test_32_bit_program_gets_the_reason() {
	cd "$scratch" || exit
	printf '.globl _start\n_start: mov r0, #0\nmov r7, #1\nsvc 0\n' >exit.s
	[ "$(uname -m)" = aarch64 ] && tools=arm-linux-gnueabihf-gcc || tools='gcc -m32'
	[ "$(uname -m)" = aarch64 ] || printf '.globl _start\n_start: xor %%ebx, %%ebx\nmov $1, %%eax\nint $0x80\n' >exit.s
	$tools -nostdlib -static -o small exit.s
	./small || skip 'this machine runs no 32-bit programs'
	exits 0 env PATH="$PATH:$scratch" pmcyc record small
	has "$err" 'small: it is a 32-bit program'
}

test_failed_start_keeps_both_older_traces() {
	cd "$scratch" || exit
	echo newer >trace
	echo older >trace.old
	refuses 127 'cannot run' pmcyc record -o trace ./typo
	is "$(cat trace trace.old | xargs) $(find . -name '*trace*' | wc -l)" 'newer older 2'
}

test_second_recording_is_refused() {
	build hazards.c hazards
	exits 0 pmcyc record sh -c '! pmcyc record ./hazards serve 1 && ./hazards serve 2'
	has "$err" 'another pmcyc record is writing'
	exits 0 pmcyc report --json
	calls handle 2
}

test_killed_recording_is_kept_by_the_next() {
	build calls.c calls
	exits 137 setsid -w sh -c 'setsid pmcyc record sh -c "cp pmcyc.trace copy; ./calls die 70000 all" & wait $!'
	refuses 1 'ends in .recording' pmcyc report copy
	profile ./calls leaves 1
	exits 0 pmcyc report --json pmcyc.trace.old
	calls leaf 70000
}
