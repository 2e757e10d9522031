# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# When pmcyc monitor may divide a CPU's cycles by the share of time in which it was busy.
# boot: --model mhz=1000-1000
# boot: --model mhz=1000-1000 --board smt

# Leaves the second of two readings of CPU 0 in $out. The first is idle, and the second half busy.
monitor_an_idle_and_a_half_busy_second() {
	pmcyc monitor --cpus 0 --count 2 --json >"$scratch/lines" &
	sleep 1.2
	timeout 0.6 taskset -c 0 sh -c "while :; do :; done" || :
	wait $!
	out=$(tail -n 1 "$scratch/lines")
	holds '.groups[0].hz > 3e8 and .groups[0].hz < 9e8'
}

# With SMT, an idle CPU's counter runs on while the core's other thread is busy.
test_a_partly_busy_cpu_has_a_speed_only_without_smt() {
	monitor_an_idle_and_a_half_busy_second
	case $BOOT in
	*smt*) holds '.groups[0].busy_hz == null' ;;
	*) agrees '.groups[0].busy_hz | near(1e9; 5)' ;;
	esac
}

test_no_speed_is_above_the_highest_that_cpufreq_states() {
	folder=/sys/devices/system/cpu/cpu0
	mkdir -p "$scratch/cpu0/cpufreq"
	echo 800000 >"$scratch/cpu0/cpufreq/cpuinfo_max_freq"
	mount --bind "$scratch/cpu0" $folder
	status=0
	(monitor_an_idle_and_a_half_busy_second && holds '.groups[0].busy_hz == null') || status=$?
	umount $folder
	is $status 0
}
