# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc dpdk on Debian's testpmd, whose own counts are the oracle. It is told to stop and start its ports.
# boot: --with dpdk-dev:dpdk-testpmd --with librte-net-null23:/usr/lib/aarch64-linux-gnu/librte_net_null.so.23 --with librte-mempool-ring23:/usr/lib/aarch64-linux-gnu/librte_mempool_ring.so.23

is_polling() {
	tail -n 1 "$scratch/lines" 2>/dev/null | jq -e '.lcores[0].load > 0' >/dev/null
}

is_stopped() {
	! is_polling
}

commands() {
	for _ in 1 2; do
		echo start
		eventually is_polling
		grep Cpus_allowed_list "/proc/$(pidof pmcyc)/status" >"$scratch/allowed"
		printf '%s\n' stop 'port stop all' 'port start all'
		eventually is_stopped
	done
	printf '%s\n' 'show port stats 0' quit
}

test_counts_are_testpmds_own() {
	load
	commands | pmcyc dpdk --json -o "$scratch/lines" --interval 0.3 -- dpdk-testpmd $dpdk_options -m 200 -l 0-1 \
		-d librte_mempool_ring.so.23 -d librte_net_null.so.23 --vdev net_null0 --vdev net_null1,no-rx=1 -- \
		-i --total-num-mbufs 2048 --no-flush-rx >"$scratch/said"
	theirs=$(awk '/Forward statistics for port 0/ { getline; sum += $2 } END { print sum }' "$scratch/said")
	exits 0 cat "$scratch/lines"
	holds "[.[].queues[]] | all(.lcore == 1) and $theirs > 1000 and (map(.packets) | add) == $theirs"
	holds '[.[].queues[] | select(.cycles > 0 and .polls > 0)] |
		all(if .port == 0 then .empty_share == 0 and .burst.mean == 32 else .empty_share == 1 and .packets == 0 end)'
	holds '.[-1].dpdk | startswith("DPDK 22.11")'
	# pmcyc has left the lcore's CPU.
	is "$(cut -f 2 "$scratch/allowed")" 0
}
