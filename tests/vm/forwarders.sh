# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc dpdk on DPDK's own l2fwd and l3fwd. "make test-forwarders" runs it.
# boot: --icount --smp 1 --add build/forwarders --with librte-net-null23:/usr/lib/aarch64-linux-gnu/librte_net_null.so.23 --with librte-mempool-ring23:/usr/lib/aarch64-linux-gnu/librte_mempool_ring.so.23 --with librte-net23 --with librte-cmdline23 --with librte-lpm23 --with librte-hash23 --with librte-fib23 --with librte-acl23 --with librte-eventdev23

has_four_lines() {
	[ "$(wc -l <"$scratch/lines")" -ge 4 ]
}

# forwards PROGRAM NO-RX-0 NO-RX-1 ARGUMENT...: leaves the third interval in $out. A null device has endless packets, or none.
forwards() {
	program=$1 devices="--vdev net_null0,no-rx=$2 --vdev net_null1,no-rx=$3"
	shift 3
	: >"$scratch/lines"
	pmcyc dpdk --json -o "$scratch/lines" --interval 0.2 -- forwarders/$program $dpdk_options -m 400 -l 0 \
		-d librte_mempool_ring.so.23 -d librte_net_null.so.23 $devices -- -p 3 "$@" >"$scratch/said" 2>&1 &
	until grep -q '"polls":[1-9]' "$scratch/lines"; do
		kill -0 $! || { cat "$scratch/said" && return 1; }
		sleep 0.2
	done
	: >"$scratch/lines"
	eventually has_four_lines
	killall -INT $program
	wait $!
	exits 0 sed -n 3p "$scratch/lines"
}

# A saturated core spends all its cycles on the packets. One instruction is one cycle and one ns.
has_each_load() {
	program=$1
	shift
	for other in 0 1; do
		forwards $program 0 $other "$@"
		holds '(.lcores[0] | .load + .switched_share > 0.98) and
			(.lcores[0].cycles_per_packet * ([.queues[].packets] | add) / (.interval * 1e9 * .lcores[0].load) - 1 | fabs) < 0.02'
		[ $other = 1 ] || holds '(.queues[0].cycles_per_packet / .queues[1].cycles_per_packet - 1 | fabs) < 0.02'
	done
	forwards $program 1 1 "$@"
	holds '.lcores[0].load == 0 and all(.queues[]; .polls > 1000 and .packets == 0)'
}

test_l2fwd() {
	load
	has_each_load l2fwd -q 2 -T 0
}

test_l3fwd() {
	load
	has_each_load l3fwd -P --parse-ptype --config '(0,0,0),(1,0,0)'
}
