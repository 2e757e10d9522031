# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc monitor, with perf as the oracle.
# once: --icount --with linux-perf:perf

many=r11,0x11,cpu_cycles,cycles,r011,r0011,0x011,0x0011,CYCLES

test_counts_agree_with_perf_stat() {
	pmcyc monitor --group 0-1 -e cycles:u,instructions:u --interval 0.1 --json >"$scratch/lines" &
	eventually test -s "$scratch/lines"
	oracle=$(perf stat -x, -a -e cycles:u,instructions:u workload 1500 2>&1 | cut -d, -f1 | xargs | tr ' ' ,)
	sleep 0.2
	kill $!
	wait $!
	out=$(tail -n 1 "$scratch/lines")
	holds "[(.groups[0].events | map(.total)), [$oracle]] | all(transpose[]; (.[0] / .[1] - 1 | fabs) < 0.01)"
	holds '.groups[0] | (.hz / 1e9 - 1 | fabs) < 0.01 and .online == 2'
	out=$(cat "$scratch/lines")
	holds 'map(.groups[0].ipc) | max > 0.45 and max < 1.1 and min < 0.1'
}

test_multiplexed_totals_rise_and_intervals_do_not_drift() {
	load
	start_readers
	pmcyc monitor -e $many --interval 20ms --count 40 --json >"$scratch/lines"
	finish_readers
	out=$(cat "$scratch/lines")
	holds 'length == 40 and any(.[].groups[].events[]; .state == "scaled" and .running < 1)'
	holds 'map(.groups[1].events[8].total // 0) | . == sort'
	# The emulated CPU counts a cycle a nanosecond, in idle too.
	holds '.[-1] | .seconds as $s | all(.groups[].events[]; (.total / $s / 1e9 - 1 | fabs) < 0.02)'
	holds '.[-1].seconds * 50 | . - floor < 0.25'
}

online_is() {
	tail -n 1 "$scratch/lines" | grep -q "\"cpus\":\"1\",\"online\":$1"
}

test_cpus_go_and_come_back() {
	set_online 1 0
	pmcyc monitor --interval 50ms --json >"$scratch/lines" &
	for state in 1 0 1; do
		eventually online_is $((1 - state))
		set_online 1 $state
	done
	eventually online_is 1
	set_online 1 0
	set_online 1 1
	sleep 0.3
	# Stopped, it cannot end before the second signal is sent.
	for signal in STOP INT TERM CONT; do
		kill -$signal $!
	done
	wait $!
	out=$(cat "$scratch/lines")
	holds 'map(.groups[1].events[0]) | (.[0] | .state == "offline" and .count == null) and .[-1].count > 4e7 and
		(map(.total // 0) | . == sort)'
}

test_refusals_name_the_setting() {
	refuses 1 'kernel.perf_event_paranoid=3' as_user pmcyc monitor --count 1
	paranoid 0
	exits 0 as_user "ulimit -Sn 8; pmcyc monitor -e $many --count 1 --interval 10ms"
	has "$out" '*'
	refuses 1 'ulimit -Hn' as_user "ulimit -n 8; pmcyc monitor -e $many --count 1"
	exits 1 pmcyc monitor -e l2d_cache
	has "$err" 'none of the events is supported'
}

test_group_that_is_too_large_is_named() {
	exits 0 pmcyc monitor -e "{$many}" --no-ipc --count 1 --interval 50ms --json
	has "$err" 'does not fit into its group'
	holds 'all(.groups[].events[]; .count > 0)'
}
