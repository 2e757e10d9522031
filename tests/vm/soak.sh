# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Everything at once, in an order that SEED fixes, for SOAK_SECONDS; and LOADS loads and unloads.
# boot: --smp 3
# boot: --smp 3 --icount=3

allow_for_emulator_resets
seconds=${SOAK_SECONDS:-600} loads=${LOADS:-1000}
# Under -icount all CPUs share one thread, and the guest's time passes slowly.
[ "${BOOT#*icount}" = "$BOOT" ] || seconds=$((seconds / 4)) loads=$((loads / 5))

built_in=''
[ ! -d $sys ] || built_in=1

# Sets $pick to a number below the argument.
random() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	pick=$((seed / 65536 % $1))
}

act_hotplug() {
	random 2
	set_online $((pick + 1)) 0
	set_online $((pick + 1)) 1
}

act_perf() {
	random 3
	start extra rival pinned $pick
	finish extra
}

act_fill() {
	random 3
	start extra rival fill $pick
	finish extra
}

act_sysctl() {
	random 2
	! has_user_access || user_access $pick
}

act_refused_off() {
	exits 1 sh -c "echo 0 >$sys/enable"
}

# Bare readers would rightly die. The open clock must not.
act_forced_off() {
	finish_readers
	echo force-off >$sys/enable
	random 3
	cannot_read $pick
	echo PMCCNTR=1 >/dev/pmuctl
	start_readers $((pick * 200 + 100))
}

act_malformed() {
	random 300
	text=$(awk "BEGIN { srand($seed); for (i = 0; i <= $pick; i++) printf \"\\\\%o\", 1 + rand() * 255 }")
	# shellcheck disable=SC2059 # the text has escapes
	is "$(printf "PMCCNTR=z$text" | pmuctl write)" 22
	exits 1 sh -c "echo x$pick >$sys/enable"
	exits 1 sh -c "echo group=x$pick >$sys/allow"
}

# The readers and the clock are user's, and keep their right under either rule.
act_rule() {
	random 3
	case $pick in
	0) pmcyc allow all ;;
	1) pmcyc allow user ;;
	*) pmcyc allow / ;;
	esac >/dev/null
	[ $pick != 1 ] || cannot_read $cpus
}

act_suite() {
	if [ "$(cat $sys/access)" = emulate ]; then
		exits 0 as_user suite run 3
	else
		exits $SIGILL as_user poke write-pmcr
	fi
}

# The module adds up the delays of threads that are preempted, woken and moved by hotplug.
act_delays() {
	as_user "pmcyc record -o $scratch/trace --function request delayed beside" 2>/dev/null &
	recording=$!
	act_hotplug
	wait $recording
	exits 0 as_user pmcyc jitter --cpus 0 --duration 10ms
}

act_look() {
	exits 0 pmcyc status
}

no_leak_is_found() {
	[ -e /sys/kernel/debug/kmemleak ] || return 0
	# Under -icount, a scan would starve the other CPUs until RCU reports a stall.
	set_others_online 0
	# An object is reported once it is five seconds old, and unchanged since the last scan.
	for _ in 1 2; do
		sleep 6
		echo scan >/sys/kernel/debug/kmemleak
	done
	set_others_online 1
	is "$(cat /sys/kernel/debug/kmemleak)" ''
}

test_random_order() {
	seed=${SEED:-1} end=$(($(date +%s) + seconds)) actions=0
	[ -n "$built_in" ] || load access=emulate
	start_readers
	start clock su user -c 'exec clocks hold 0 20000'
	start churn rival churn 1
	: >"$scratch/actions"
	while [ "$(date +%s)" -lt $end ] || [ "$(sort -u "$scratch/actions" | wc -l)" -lt 11 ]; do
		set -- hotplug perf fill sysctl refused_off forced_off malformed look rule suite delays
		random $#
		shift $pick
		echo "$1" >>"$scratch/actions"
		"act_$1"
		actions=$((actions + 1))
	done
	finish churn
	finish clock
	is "$out" counted
	finish_readers
	no_leak_is_found
	note "seed ${SEED:-1}: $actions actions, $(repairs) repairs"
}

kernel_kib() {
	echo 3 >/proc/sys/vm/drop_caches
	sleep 2
	awk '/^(SUnreclaim|Percpu|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

reload() {
	for round in $(seq $1); do
		case $((round % 4)) in
		0) load group=0 ;;
		1) load access=emulate cgroup=/ ;;
		*) load ;;
		esac
		poke cycles >/dev/null
		rmmod pmcyc
	done
}

test_loads_beside_perf() {
	[ -z "$built_in" ] || skip 'a built-in driver cannot be unloaded'
	start churn rival churn 1
	reload $((loads / 20 + 1))
	before=$(kernel_kib)
	reload $loads
	growth=$(($(kernel_kib) - before))
	finish churn
	note "$loads loads: the kernel's memory grew by $growth KiB"
	no_leak_is_found
	# KASAN keeps what is freed. Elsewhere, one lost perf event a load is over 1,000 KiB.
	[ -e /sys/kernel/debug/kmemleak ] || [ $growth -lt 700 ] || fail 'that is a leak'
}
