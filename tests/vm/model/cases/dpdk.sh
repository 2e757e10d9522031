# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc dpdk and pmcyc monitor on a core that changes its speed, and whose counter stops in idle.
# boot: --smp 1 --model mhz=600-1750 --model steps=3 --model stall=20 --append randomize_kstack_offset=off --with librte-net-ring23 --with librte-mempool-ring23

test_polls_at_the_top_speed() {
	load
	user_access 1
	for PMCYC_SOURCE in module perf timer; do
		export PMCYC_SOURCE
		go_idle
		exits 0 pmcyc dpdk --json --interval 0.1 -- $dpdk_loop steady 8000
		agrees ".[-2] | (.lcores[0] | (.hz | near(${top}e6; 1)) and (.load / (1 - .switched_share) | near(1; 2))) and
			(.queues[0] | (.cycles_per_packet | near(12500; 2)) and (.between_polls_ns.median | near(1e8 / $top; 2)))"
	done
}

test_gap_with_a_change_of_speed() {
	load
	ramp="pmcyc dpdk --json --interval 100 -- $dpdk_loop ramp"
	# If the kernel did take the CPU in that gap, the cause is rightly a switch.
	out=$($ramp 2>/dev/null) || { is $? 9 && exits 0 $ramp; }
	agrees ".lcores[0] | .speed_changed and (.longest_gaps[0] | .cause == \"work\" and .speed_changed and (.ns | near(${RAMP_MS}e6; 6)))"
	# While the speed rose, nothing paused.
	holds 'all(.lcores[0].longest_gaps[]; .cause != "paused")'
	agrees "any(.lcores[0].longest_gaps[]; .cause == \"work\" and (.ns | near(8e7 / $low; 2)))"
}

test_monitor_gives_the_speed_while_busy() {
	pmcyc monitor --count 2 --json >"$scratch/lines" &
	sleep 1.2
	timeout 0.6 sh -c "while :; do :; done" || :
	wait $!
	out=$(cat "$scratch/lines")
	agrees "map(.groups[0]) | .[0].busy_hz == null and .[0].hz < 5e7 and .[1].hz < 0.9 * ${top}e6 and (.[1].busy_hz | near(${top}e6; 5))"
	exits 0 pmcyc monitor --count 1 --interval 10ms
	has "$out" 'Mcycles/s  busy MHz'
}
