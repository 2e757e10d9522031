# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# ATTACHES attaches to a busy program. Every tenth recording is killed, at a moment that SEED fixes.
# boot: --smp 2

attaches=${ATTACHES:-1000}

record_once() {
	pmcyc record -o "$scratch/trace" --pid $pid --function handle --function malloc --duration 10ms --last 64K 2>"$scratch/said" ||
		grep -q 'marks were lost' "$scratch/said" || fail "$(cat "$scratch/said" "$scratch/job-service.out")"
}

kill_once() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	pmcyc record -o "$scratch/killed" --pid $pid --function handle 2>/dev/null &
	eventually collector >/dev/null
	usleep $((seed / 65536 % 300 * 1000))
	kill -9 "$(collector)" $!
	wait $! 2>/dev/null || :
	eventually collector_has_ended
}

attach_often() {
	for round in $(seq $1); do
		[ $((round % 10)) != 5 ] || kill_once
		record_once
	done
}

# Without the channel's pages, which depend on how far the last recording got.
private_kib() {
	awk '/^RssAnon:/ { print $2 }' /proc/$pid/status
}

test_attaching_again_and_again() {
	seed=${SEED:-1}
	load
	start service service busy /job/guest/later.so
	pid=$(cat "$scratch/job-service.pid")
	attach_often 10
	before=$(private_kib) mappings=$(wc -l </proc/$pid/maps)
	attach_often $attaches
	growth=$(($(private_kib) - before)) more=$(($(wc -l </proc/$pid/maps) - mappings))
	note "$attaches attaches: $growth KiB and $more mappings more; $(find /proc/$pid/fd -type l | wc -l) descriptors"
	finish service
	is "$out" undisturbed
	# A library and a thread come and go, and the allocator's heap is never quite still.
	[ $growth -lt 512 ] && [ $more -lt 12 ]
}

# Each stop has a small chance to come just as the thread has moved to its other socket.
test_call_is_never_made_again_on_another_socket() {
	start service service alternates
	pid=$(cat "$scratch/job-service.pid")
	for _ in $(seq 40); do
		pmcyc record -o "$scratch/trace" --pid $pid --function handle --duration 50ms 2>"$scratch/said" ||
			fail "$(cat "$scratch/said" "$scratch/job-service.out")"
	done
	finish service
	is "$out" 'each reply came from the right socket'
}
