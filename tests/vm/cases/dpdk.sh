# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc dpdk and a poll loop's meter, on a loop with known costs.
# boot: --icount --smp 1 --append randomize_kstack_offset=off --with librte-net-ring23 --with librte-mempool-ring23

# measure SCENARIO...: in one interval.
measure() {
	rm -f "$scratch/lines"
	exits 0 pmcyc dpdk --json -o "$scratch/lines" --interval 100 -- $dpdk_loop "$@"
	printed=$out out=$(cat "$scratch/lines")
}

near='def near($truth): (. / $truth - 1 | fabs) <= 0.02;'

figures_are_right() {
	measure steady 1000
	holds '[.queues[] | [.lcore, .port, .queue, .polls, .packets]] == [[0, 0, 0, 1000, 8000], [0, 1, 0, 1000, 0]]'
	holds '.queues[0].empty_share == 0 and .queues[1].cycles < .queues[0].cycles / 1000'
	holds '.queues[1].cycles_per_packet == null and (.queues[0].burst | .mean == 8 and .max == 8) and
		.queues[0].burst_sizes[3] == {from: 8, to: 15, polls: 1000}'
	# That source is used only if it is asked for, and its system calls belong to each poll.
	if [ $PMCYC_SOURCE = perf-syscall ]; then
		holds '.queues[0].cycles_per_packet | . > 12500 and . < 14100'
	elif [ $PMCYC_SOURCE != module ] && [ $PMCYC_SOURCE != perf ] && [ "$(uname -r | cut -d. -f1)" -ge 7 ]; then
		# So do the calls that ask for switches, where the kernel does not clear rseq_cs at each.
		holds '(.queues[0].cycles_per_packet / 12500 - 1 | fabs) <= 0.04 and .lcores[0].load > 0.97 and
			all(.queues[]; (.between_polls_ns.median / 1e5 - 1 | fabs) <= 0.04)'
	else
		holds "$near"'(.queues[0].cycles_per_packet | near(12500)) and (.lcores[0].load | near(1)) and
			all(.queues[]; .between_polls_ns.median | near(1e5))'
	fi
	holds ".lcores[0].source == \"$PMCYC_SOURCE\" and .queues[0].estimated == (\"$PMCYC_SOURCE\" | test(\"timer|clock\"))"
	has "$err" 'lcore 0: load '
}

test_each_figure_is_within_2_percent() {
	each_source figures_are_right
}

test_each_shape_of_loop_has_its_load() {
	load
	for shape in plain gather drain exhaust; do
		[ $shape = plain ] && second=60000 || second=20000
		for traffic in '0 0' '4 0' '4 600'; do
			echo "$shape, with packets of port 1 and idle rounds: $traffic"
			measure shape $shape $traffic
			holds "$near (.lcores[0].load | near($printed)) and (.queues[0].cycles_per_packet | near(20000)) and
				(.queues[1] | .packets == 0 or (.cycles_per_packet | near($second)))"
		done
	done
	holds "$near"'.lcores[0] | .load < 0.7 and (.cycles_per_packet | near(20000))'
}

test_two_runs_and_two_monitors_share_no_series() {
	for name in a b; do
		pmcyc dpdk --format prometheus -o "$scratch/dpdk-$name.prom" -- $dpdk_loop steady 10 2>/dev/null
		pmcyc monitor --format prometheus --count 1 --interval 10ms -o "$scratch/$name.prom"
		pmcyc monitor --format prometheus --count 1 --interval 10ms --writer $name >"$scratch/piped-$name.prom"
	done
	is "$(cat "$scratch"/*.prom | grep -c '^pmcyc_.*last_reading')" 6
	is "$(cat "$scratch"/*.prom | sed '/^#/d; s/ [^ ]*$//' | sort | uniq -d)" ''
}

gaps_are_right() {
	measure gaps
	holds "$near"'.seconds as $all | .lcores[0].longest_gaps |
		(.[0] | .switched and .port == 1 and .packets == 0 and (.ns | near(20.1e6))) and
		(.[1] | .switched == false and .port == 0 and .packets == 8 and (.ns | near(3e6))) and
		(.[0].seconds - .[1].seconds - 0.013 | fabs) < 0.001 and .[0].seconds < $all - 0.03 and length == 10'
	holds "[.lcores[0].longest_gaps[:2][].cause] == $1"
	holds "$near"'all(.queues[]; .between_polls_ns.max | near(20.2e6)) and (.lcores[0].switched_share - 0.378 | fabs) < 0.02'
}

test_longest_gaps_have_their_causes() {
	load
	gaps_are_right '["asleep", "work"]'
	export PMCYC_SOURCE=timer
	gaps_are_right '["unknown", "unknown"]'
}

test_ports_restart_and_queues_move() {
	load
	measure changes
	is "$printed" 350
	holds '[.queues[] | [.lcore, .port, .polls]] == [[0, 0, 300], [0, 1, 300], [1, 0, 50]]'
	holds "$near"'(.queues[0].cycles_per_packet | near(12500)) and (.queues[2].cycles_per_packet | near(10000)) and .lcores[0].longest_gaps[0].ns < 5e7'
	holds '.queues[0].between_polls_ns.max < 1e6'
}

test_lcores_that_never_poll_and_service_cores_are_no_trouble() {
	exits 0 pmcyc dpdk --json --interval 100 -- dpdk-loop $dpdk_options -m 32 --lcores '(0-2)@0' -S 2 \
		--vdev net_ring0 --vdev net_ring1 -- steady 10
	holds '[.queues[] | [.lcore, .polls]] == [[0, 10], [0, 10]]'
}

test_intervals_add_up_and_perf_syscall_is_not_chosen() {
	paranoid 2
	exits 0 as_user pmcyc dpdk --json --interval 20ms -- $dpdk_loop steady 1000
	holds 'length > 4 and ([.[].queues[] | select(.port == 0).packets] | add) == 8000 and .[-1].lcores[0].source == "timer"'
	exits 0 pmcyc dpdk --format prometheus -o "$scratch/file" -- $dpdk_loop steady 100
	grep -x 'pmcyc_dpdk_packets_total{lcore="0",thread="[0-9]*",port="0",queue="0",writer=".*/file"} 800' "$scratch/file"
}

test_another_thread_reads_a_loop_of_two_queues() {
	load
	exits 0 meters queues
	holds "$near"'(.each | near(10000)) and .polls == 4000 and .readings > 3 and .went_back == 0'
	has "$err" 'queue 7: 4000 polls, 16000 packets'
	has "$err" 'task meters, after'
}
