# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A dataplane core is left alone.
# boot: --append nohz_full=1 --append isolcpus=1 --append irqaffinity=0

# One line for each kind of interrupt: its number, its count on CPU 1, and the end of its name.
interrupts() {
	awk 'NR > 1 && $3 ~ /^[0-9]+$/ && $3 > 0 { print $1, $3, $(NF - 1), $NF }' /proc/interrupts
}

# Whether CPU 1 got no interrupt of any kind while the command ran. Nothing runs
# a timer or a work item there without one.
quiet_during() {
	before=$(interrupts)
	"$@" >/dev/null
	[ "$(interrupts)" = "$before" ]
}

look_at_it() {
	pmcyc status || true
	cat $sys/cpu*/* $sys/repair $sys/users /dev/pmuctl
	sleep 1.2
}

# The kernel has reasons of its own now and then, so one quiet stretch is proof.
some_stretch_is_quiet() {
	for try in 1 2 3 4 5 6 7 8; do
		! quiet_during look_at_it || return 0
		echo "before: $(echo "$before" | xargs); after: $(interrupts | xargs)"
	done
	fail "CPU 1 was interrupted in each of $try stretches"
}

use_perf_there() {
	start rival rival pinned 1
	finish rival
}

needs_nohz_full() {
	[ -e /sys/devices/system/cpu/nohz_full ] || skip 'this kernel is built without NO_HZ_FULL'
	is "$(cat /sys/devices/system/cpu/nohz_full)" 1
}

test_nothing_interrupts_a_reader() {
	needs_nohz_full
	load cpus=1
	start reader reader 1
	some_stretch_is_quiet
	! quiet_during use_perf_there || fail 'the control saw no interrupt'
	finish reader
}

test_nor_while_waiting_for_its_counter() {
	needs_nohz_full
	start rival rival wide 1
	load
	in_state 1 taken
	some_stretch_is_quiet
	finish rival
}

# The emulator runs in real time here, and its host holds it up, so stalls with no known cause remain.
# A tick that falls due during such a stall is a small part of it, and does not name it. So the number
# of ticks that are seen on CPU 0, the control, depends on the host. causes.sh counts them under -icount.
jitter_finds_no_interrupt() {
	exits 0 pmcyc jitter --cpus 0,1 --duration 0.5 --json
	[ "$(echo "$out" | jq 'any(.cpus[0].causes[]; .name == "arch_timer") and
		all(.cpus[1].causes[]; .cause != "interrupt" and .cause != "task")')" = true ]
}

test_jitter_shows_the_quiet_that_is_there() {
	needs_nohz_full
	load
	exits 0 pmcyc jitter --duration 0.1 --json
	holds '(.cpus | map(.cpu)) == [0] and .skipped == [{ cpu: 1, reason: "isolated" }]'
	# As above, one quiet stretch is proof.
	for try in 1 2 3 4 5 6 7 8; do
		! jitter_finds_no_interrupt || return 0
	done
	fail "none of $try runs showed ticks on CPU 0 and no interrupt on CPU 1: $out"
}

test_jitter_ends_although_a_real_time_task_has_the_cpu() {
	load
	limit=$(cat /proc/sys/kernel/sched_rt_runtime_us)
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	start hog on_cpu 1 delayed hog
	exits 1 pmcyc jitter --cpus 1 --duration 0.1 --fail-above 10ms --json
	# Since Linux 6.12, an ordinary thread gets a little time even so.
	holds '.passed == false and (.warnings[0].code == "starved" or .cpus[0].max_ns > 1e8)'
	finish hog
	echo $limit >/proc/sys/kernel/sched_rt_runtime_us
}
