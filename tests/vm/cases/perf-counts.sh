# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# perf's own counts, with and without the module.
# boot: --icount --smp 1 --with linux-perf:perf

counts() {
	perf stat -x, "$@" workload 100 2>&1 | jq -R 'split(",")[0] | tonumber' | jq -sc .
}

# QEMU delays the overflow of every counter but PMCCNTR until the next exception. The period is
# longer than a tick, so each overflow still gives a sample. With a shorter one, the samples would
# only count the guest's interrupts.
samples() {
	perf record --no-bpf-event -B -N -e cycles -c 5000000 -o "$scratch/data" workload 1000 2>/dev/null
	perf report --stats -i "$scratch/data" | awk '/SAMPLE events/ { print $3; exit }'
}

measure() {
	counts -e cycles,instructions
	# The kernel's part would include idle time, which varies.
	counts -a -e cycles:u,instructions:u
	counts -e cycles,cycles,cycles,cycles,cycles,cycles,cycles,instructions,instructions
}

test_counts_within_one_percent() {
	without=$(measure | jq -sc add)
	load
	out="[$without, $(measure | jq -sc add)]"
	holds '(.[0] | length) == 13 and .[0][0] > 1e8 and all(transpose[]; (.[1] / .[0] - 1 | fabs) < 0.01)'
}

# The rival keeps PMCCNTR, so both runs use the same kind of counter.
test_samples_within_one_percent() {
	start rival rival pinned 0
	without=$(samples)
	finish rival
	load
	start rival rival pinned 0
	out="[$without, $(samples)]"
	# The workload is 200 periods long. The last overflow may come after it has ended.
	holds 'length == 2 and all(.[]; (. - 200 | fabs) <= 1)'
}
