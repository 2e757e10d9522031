# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# record --pid and latency --pid, on programs that check whether they were disturbed.
# boot:

# serving [PREFIX...]: starts a service that takes orders, and sets $pid.
serving() {
	cd "$scratch" || return
	mkfifo -m 666 orders
	start service "$@" "$scratch/orders"
	pid=$(cat job-service.pid)
}

answers_are() {
	[ "$(grep -c '^done' "$scratch/job-service.out")" = "$1" ]
}

order() {
	answers=$(grep -c '^done' "$scratch/job-service.out" || :)
	echo "$@" >"$scratch/orders"
	eventually answers_are $((answers + 1))
}

has_attached() {
	grep -q 'attached;' "$scratch/said" && return
	kill -0 $recording || fail "$(cat "$scratch/said")"
	return 1
}

# attach COMMAND...: runs that command of pmcyc in the background, until it has attached.
attach() {
	: >"$scratch/said"
	pmcyc "$@" >"$scratch/printed" 2>"$scratch/said" &
	recording=$!
	eventually has_attached
}

detach() {
	kill -TERM $recording
	wait $recording || fail "$(cat "$scratch/said")"
	has "$(cat "$scratch/said")" 'detached; all threads were paused for'
}

# A checksum of all the code that files have brought into a process.
code_of() {
	awk '$2 == "r-xp" && $6 ~ /service|libc\.so/ { sub("-", " ", $1); print $1 }' /proc/$1/maps | while read -r from to; do
		dd if=/proc/$1/mem bs=4096 skip=$((0x$from / 4096)) count=$(((0x$to - 0x$from) / 4096)) 2>/dev/null
	done | md5sum
}

calls_are() {
	exits 0 pmcyc report --json "$scratch/pmcyc.trace"
	holds "(.functions[] | select(.name == \"handle\").calls) == $1"
}

test_threads_and_forks_are_recorded_and_then_restored() {
	load
	serving service serve
	clean=$(code_of $pid) descriptors=$(ls /proc/$pid/fd)
	order calls 5
	attach record --pid $pid --function handle --function disk
	[ "$(code_of $pid)" != "$clean" ]
	order calls 100
	order thread 20
	order fork 3
	eventually grep -q child job-service.out
	detach
	calls_are 123
	holds '.source == "module" and (.estimated | not) and .warnings == [] and (.threads | map(.pid) | unique | length) == 2'
	for process in $pid $(sed -n 's/^child //p' job-service.out); do
		is "$(code_of $process)" "$clean"
		is "$(ls /proc/$process/fd)" "$descriptors"
	done
	rmmod pmcyc
	order calls 7
	finish service
	holds '.calls == 132'
}

attaches_again() {
	attach record --pid $pid --function handle
	order calls 10
	detach
	calls_are 10
	holds ".threads[0].source == \"$PMCYC_SOURCE\""
	is "$(grep -c 'perf_event\|/dev/pmcyc' /proc/$pid/maps)" 0
}

test_each_source_in_turn_on_one_process() {
	load
	serving service serve
	has_user_access && user_access 1 && sources=perf || sources=''
	for PMCYC_SOURCE in module $sources timer clock module; do
		export PMCYC_SOURCE
		attaches_again
	done
	PMCYC_SOURCE=perf-syscall refuses 2 'cannot use the source' pmcyc record --pid $pid --function handle
	finish service
}

# undisturbed TIMES ARGUMENT...: attaches to the service so many times.
undisturbed() {
	times=$1
	shift
	start service service "$@"
	for _ in $(seq $times); do
		pmcyc record -o "$scratch/trace" --pid "$(cat "$scratch/job-service.pid")" --function handle --duration 50ms 2>"$scratch/said" ||
			fail "$*: $(cat "$scratch/said" "$scratch/job-service.out")"
	done
	finish service
	is "$out" undisturbed
}

test_borrowed_thread_goes_on_waiting() {
	for kind in epoll poll sleep signal receive semaphore; do
		undisturbed 1 waits $kind
	done
}

test_other_threads_go_on_waiting_and_writing() {
	undisturbed 2 waits poll epoll sleep signal receive semaphore
}

test_call_is_not_made_again_on_a_socket_that_the_thread_has_left() {
	start service service dodges
	pid=$(cat "$scratch/job-service.pid")
	exits 0 on_cpu 0 pmcyc record -o "$scratch/trace" --pid $pid --function handle --duration 1ms
	# One more look wakes the thread, which then sees that it is to stop.
	printf 1 1<>"$scratch/job-service.stop"
	cat /proc/$pid/task/$pid/syscall >/dev/null 2>&1 || :
	finish service
	is "$out" 'each reply came from the right socket'
}

test_no_signal_is_lost_or_invented() {
	undisturbed 4 signals
}

test_registers_and_errno_of_a_running_thread_are_kept() {
	undisturbed 2 computes
}

test_threads_that_allocate_and_load_libraries() {
	load
	undisturbed 3 busy /job/guest/later.so
}

# If the sleep began anew when the thread was borrowed, it would take 2 seconds longer.
test_sleep_is_not_lengthened() {
	start service service sleeps 8
	sleep 2
	exits 0 pmcyc record -o "$scratch/trace" --pid "$(cat "$scratch/job-service.pid")" --function handle --duration 1ms
	finish service
	holds '. < 9.5'
}

test_killed_recording_is_cleaned_up() {
	load
	serving service serve
	clean=$(code_of $pid)
	attach record --pid $pid --function handle
	refuses 1 'another pmcyc is attached' pmcyc record -o other --pid $pid --function handle
	kill -9 $recording
	eventually collector_has_ended
	is "$(code_of $pid)" "$clean"

	attach record --pid $pid --function handle --function lookup
	kill -9 "$(collector)" $recording
	wait $recording || :
	# These calls are more than the channel holds, and nothing reads it.
	order calls 600000
	attach record --pid $pid --function disk
	order calls 3
	detach
	exits 0 pmcyc report --json
	holds '[.functions[] | [.name, .calls]] == [["disk", 3]]'
	is "$(code_of $pid)" "$clean"
	finish service
}

test_program_drops_marks_and_does_not_wait() {
	serving service serve
	attach record --pid $pid --function handle --function lookup --function disk --last 1M
	kill -STOP "$(collector)"
	order calls 400000
	kill -CONT "$(collector)"
	kill -TERM $recording
	wait $recording && fail "$(cat said)"
	has "$(cat said)" 'marks were lost: the program made calls faster than pmcyc could read them, and did not wait'
	finish service
}

test_what_comes_later_is_named() {
	serving service serve
	order fork 0
	attach record --pid $pid --function handle --function 'l*'
	order load /job/guest/later.so
	order exec 0
	order calls 1
	eventually sh -c 'pmcyc report 2>&1 | grep -q "sleep: it was started with exec"'
	detach
	has "$(cat said)" 'it is a child that was already running; add its ID to --pid'
	exits 0 pmcyc report --json
	holds 'any(.not_recorded[]; .name == "later_entry in later.so" and (.reason | contains("after pmcyc had attached")))'
	finish service
}

test_recording_ends_with_the_program() {
	serving service serve
	attach record --pid $pid --function handle
	order calls 4
	finish service
	wait $recording
	has "$(cat said)" 'the program has ended'
	calls_are 4
}

# It has its own root, processes, network and System V objects, no /dev/pmcyc, a filter, and another user.
test_process_in_a_container() {
	load
	cd "$scratch" || return
	mkdir -p root/proc root/lib root/bin root/etc "root$scratch"
	cp /lib/ld-linux-aarch64.so.1 /lib/libc.so.6 /lib/libm.so.6 root/lib
	cp /job/guest/service root/bin/inner
	cp /bin/su root/bin/busybox
	cp /etc/passwd /etc/group root/etc
	ln -s busybox root/bin/sh
	serving unshare -fpimn sh -c 'mount --bind $0 root$0; mount -t proc p root/proc
		exec chroot root busybox su user -c "exec /bin/inner filtered errno 142 $1"' "$scratch"
	attach record --pid "$(pidof inner)" --function handle
	order calls 30
	order fork 2
	eventually grep -q child job-service.out
	detach
	calls_are 32
	holds '.source == "module" and (.estimated | not)'
	finish service
}

is_untouched() {
	! grep pmcyc /proc/$pid/maps && [ ! -e pmcyc.trace ]
}

test_refusals_come_before_any_change() {
	serving service filtered kill 199
	refuses 1 'its seccomp filter might kill it for the system call socketpair' pmcyc record --pid $pid --function handle
	refuses 1 "no function matches 'hnadle'; the nearest names are handle" pmcyc record --pid $pid --function hnadle
	refuses 1 'use sudo' as_user pmcyc record --pid $pid --function handle
	refuses 1 'there is no such process' pmcyc record --pid 999999 --function handle
	refuses 1 'a thread of the kernel' pmcyc record --pid 2 --function handle
	refuses 2 'needs --function' pmcyc record --pid $pid
	refuses 2 'found no process' pmcyc record --pid '' --function handle
	exits 0 pmcyc record --pid $pid --function handle --list
	has "$out" handle
	is_untouched
	finish service

	start service service waits poll
	pid=$(cat job-service.pid)
	refuses 1 'no function that matches can be patched' pmcyc record --pid $pid --function _start
	kill -STOP $pid
	refuses 1 'it is stopped' pmcyc record --pid $pid --function handle
	kill -CONT $pid
	is_untouched
	finish service

	start service service-static waits poll
	refuses 1 'linked statically' pmcyc record --pid "$(cat job-service.pid)" --function handle
	finish service
}

test_latency_of_a_running_process() {
	load
	serving service serve
	attach latency --pid $pid --json --interval 0.2 handle
	order calls 999
	order slow 20000000
	detach
	out=$(cat printed)
	holds '([.[].functions[].calls] | add) == 1000 and (.[-1] | .last and .lost_marks == 0 and
		(.functions[0].total | .calls == 1000 and .max_ns > 100 * .p99_ns and ([.histogram[].calls] | add) == 1000))'
	is "$(find . -maxdepth 1 -name '*trace*')" ''
	finish service
}
