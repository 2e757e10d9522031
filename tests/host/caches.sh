# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc caches on copied trees.

PATH=$PWD/build/unit:$PATH

# cache CPU INDEX LEVEL TYPE CPUS [SIZE]
cache() {
	folder=$scratch/sys/devices/system/cpu/cpu$1/cache/index$2
	mkdir -p "$folder"
	for pair in "level $3" "type $4" "shared_cpu_list $5" "size ${6-}" 'coherency_line_size 64' \
		'number_of_sets 128' 'ways_of_associativity 4'; do
		[ -z "${pair#* }" ] || echo "${pair#* }" >"$folder/${pair%% *}"
	done
}

test_many_cores_fit_on_a_screen() {
	for cpu in $(seq 0 11); do
		cache $cpu 0 1 Data $cpu 64K
		cache $cpu 1 2 Unified $((cpu / 6 * 6))-$((cpu / 6 * 6 + 5)) 2048K
	done
	mkdir "$scratch/proc"
	printf 'processor\t: 10\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n' >"$scratch/proc/cpuinfo"
	exits 0 pmcyc caches --sysroot "$scratch/"
	has "$out" 'Neoverse-N1: CPU 10'
	is "$(echo "$out" | grep ^L | xargs)" 'L1 Data 64 KiB 64 B 4 12 1 0-11 L2 Unified 2 MiB 64 B 4 2 6 0-11'
	exits 0 pmcyc caches --sysroot "$scratch" --format PERF
	is "$(echo "$out" | sed -n '4p;$p')" '#  L1 Data                 64K [2]
#  L2 Unified            2048K [6-11]'
}

test_older_cpuinfo_names_the_core_once() {
	mkdir "$scratch/proc"
	for case in 0x41:0xd02:Cortex-A34 0x41:0xd8a:C1-Nano 0x42:0x516:ThunderX2 0x51:0x205:Kryo 0x61:0x023:Firestorm-M1; do
		cache 0 0 1 Data 0
		cache 1 0 1 Data 1
		echo $case | awk -F: '{ printf "Processor\t: AArch64\nprocessor\t: 0\n\nprocessor\t: 1\nCPU implementer\t: %s\nCPU part\t: %s\n", $1, $2 }' \
			>"$scratch/proc/cpuinfo"
		exits 0 pmcyc caches --sysroot "$scratch"
		has "$out" "${case##*:}: CPU 0-1"
	done
}

test_missing_size_is_not_derived() {
	cache 0 0 1 Data 0
	exits 0 pmcyc caches --sysroot "$scratch" --json
	holds '.caches | length == 1 and .[0].size == null and .[0].ways == 4'
	exits 0 pmcyc caches --sysroot "$scratch" --format perf
	is "$out" ''
	has "$err" 'perf prints nothing'
}

test_bad_trees_are_named() {
	refuses 1 'there is no CPU under' pmcyc caches --sysroot "$scratch"
	refuses 2 'expected table, perf or json' pmcyc caches --format csv
	cache 0 0 1 Data 3-1
	mkfifo "$folder/size"
	refuses 1 'index0/shared_cpu_list: a range runs backwards' pmcyc caches --sysroot "$scratch"
}

test_real_machines() {
	[ -d ../shared/data/sysfs ] || skip 'the published trees are not beside the checkout'
	for archive in ../shared/data/sysfs/*.tar.*; do
		tar -xf "$archive" -C "$scratch"
	done
	pmcyc caches --sysroot "$scratch"/128arm* --format perf | cmp - ../shared/data/sysfs/kunpeng920.perf.txt
	exits 0 pmcyc caches --sysroot "$scratch"/arm-A510* --json
	holds '(.core_types | map(.name) | sort) == ["Cortex-A510", "Cortex-A710", "Cortex-A715", "Cortex-X3"] and
		(.caches | length) == 24 and all(.caches[]; .size == null)'
}
