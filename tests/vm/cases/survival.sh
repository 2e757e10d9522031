# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The sysctl, hotplug, other users, and signals that must still arrive.
# boot: --smp 3

test_perf_user_access() {
	needs_user_access
	load
	start_readers
	for value in 1 0 0 1 0; do
		user_access $value
		sleep 0.05
	done
	finish_readers
	for cpu in $cpus; do
		[ "$(cat $sys/cpu$cpu/repairs)" -ge 1 ] || fail "no repair on CPU $cpu"
	done
	# One for each loss, at most: a repair lasts.
	[ "$(repairs)" -le 9 ] || fail "$(repairs) repairs"
	has "$(pmcyc status)" "(repairs: $(repairs))"
}

test_repair_fills_any_register() {
	needs_user_access
	load
	user_access 0
	exits 0 on_cpu 1 poke cycles-to-x30
	holds '. > 0'
	user_access 0
	exits 0 on_cpu 1 poke cycles-to-xzr 7
	is "$out $(cat $sys/cpu1/repairs)" '7 2'
}

test_without_kprobes_status_says_what_is_lost() {
	load repair=0
	exits 0 pmcyc status --json
	holds '.module.repair == "off" and (.warnings[0].message | contains("KVM") and contains("perf_user_access"))'
	needs_user_access
	user_access 0
	cannot_read 1
	# The header asks the module, and so needs no trap.
	is "$(on_cpu 1 clocks open)" 'module 5'
	can_read 1
}

test_disarmed_kprobes_are_noticed() {
	load
	is "$(cat $sys/repair)" on
	echo 0 >/sys/kernel/debug/kprobes/enabled
	exits 0 pmcyc status --json
	echo 1 >/sys/kernel/debug/kprobes/enabled
	holds '.module.repair == "disarmed" and (.warnings[0].fix | contains("kprobes/enabled"))'
	is "$(cat $sys/repair)" on
}

survives_hotplug() {
	start_readers "$1"
	for round in 1 2 3 4; do
		cpu=$((round % 2 + 1))
		set_online $cpu 0
		in_state $cpu offline
		set_online $cpu 1
		sleep 0.05
	done
	finish_readers
}

test_hotplug() {
	load
	survives_hotplug
	survives_hotplug 200
}

test_hotplug_without_kprobes() {
	load repair=0
	case $(uname -r) in
	5.10.*) skip 'on Linux 5.10, a reader on a departing CPU needs the repair' ;;
	esac
	survives_hotplug
}

refuses_other_users_writes() {
	start_readers 100
	for instruction in write-pmcr write-cycles 'write-disable 0x80000000' 'write-filter 0xc0000000' \
		'write-access 15'; do
		exits $SIGILL as_user poke $instruction
	done
	is "$(poke access)" 4
	finish_readers
}

test_other_users_cannot_write() {
	load
	refuses_other_users_writes
}

test_other_users_cannot_write_without_kprobes() {
	load repair=0
	refuses_other_users_writes
}

test_other_signals_arrive() {
	load cpus=0-1
	for instruction in undefined read-pmcr read-event read-el1 read-timer-control; do
		exits $SIGILL on_cpu 1 poke $instruction
	done
	cannot_read 2
	is "$(repairs)" 0
}

test_sigill_leaves_a_rate_limited_hint() {
	load
	exits $SIGILL poke undefined
	is "$(dmesg | grep -c access=emulate)" 0
	exits $SIGILL poke write-pmcr
	is "$(dmesg | grep -c 'pmcyc: poke\[.*access=emulate')" 1
	for round in $(seq 30); do
		poke write-enable 2>/dev/null || true
	done
	[ "$(dmesg | grep -c access=emulate)" -lt 30 ] || fail 'every one was logged'
}

test_full_access_is_an_opt_in() {
	load access=full
	has "$(pmcyc status 2>&1)" 'any user can stop'
	! has_user_access || user_access 0
	pmcr=$(as_user taskset -c 1 poke read-pmcr)
	as_user taskset -c 1 poke write-enable 0x80000000
	as_user taskset -c 1 poke write-pmcr $((pmcr & ~1))
	is "$(on_cpu 1 poke cycles)" "$(on_cpu 1 poke cycles)"
	# Still illegal, and not retried for ever.
	exits $SIGILL poke write-access
	exits $SIGILL poke read-el1
	rmmod pmcyc
	exits $SIGILL on_cpu 1 poke read-pmcr
}

# The sysctl closes access, and perf opens it again, perhaps before the trap is handled.
test_full_access_survives_closing_and_opening() {
	load access=full
	start writer suite keep-writing 1
	start rival rival toggle 1
	for _ in $(seq 300); do
		! has_user_access || user_access 0
	done
	finish rival
	finish writer
}

taken_back_beside_a_hog() {
	start rival rival pinned 1
	load
	start hog rival hog 1
	finish rival
	sleep 0.5
	exits 0 timeout 20 pmcyc status
	is "$(timeout 20 clocks open 1)" 'module 5'
	exits 0 timeout 20 pmcyc allow user
	finish hog
}

test_real_time_poll_loop_holds_nobody_up() {
	! has_preempt_rt || skip "with PREEMPT_RT, such a loop starves the kernel's own threads, and closing a perf event waits for them"
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	read -r shell _ </proc/self/stat
	taskset -pc 0 $shell
	taken_back_beside_a_hog
	echo 950000 >/proc/sys/kernel/sched_rt_runtime_us
}

test_dpdk_and_clang_clients() {
	for client in reader-dpdk reader-builtin; do
		printf '\0' >"$scratch/stop"
		exits $SIGILL env STOP_FILE="$scratch/stop" $client 0
	done
	load
	allow_for_emulator_resets
	start dpdk reader-dpdk 1
	start builtin reader-builtin 2
	start rival rival churn 1
	sleep 0.3
	for name in rival dpdk builtin; do
		finish $name
	done
}
