# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A busy core that goes back and forth between 1,000 and 700 MHz, every 110 ms.
# boot: --smp 1 --model mhz=500-1000 --model stall=30 --model throttle=700,110000,110000

test_calibrate_says_so_and_bounds_both_speeds() {
	load
	exits 0 pmcyc calibrate --json
	agrees '.cpus[0] | .settled == false and .disturbed and (.warm_up_ns | near(3e9; 1))'
	holds '.cpus[0] | .hz as $hz | (.error_ppm / 1e6) as $bound | all(7e8, 1e9; (. / $hz - 1 | fabs) <= $bound)'
	holds 'any(.warnings[]; .code == "unsettled" and (.message | contains("between 700 and 1000 MHz")))'
	exits 0 pmcyc calibrate --warm-up 500ms
	has "$out" '  unsettled'
	has "$err" 'did not settle in 0.50 s'
}

test_bench_gives_up_and_flags_it() {
	load
	exits 0 speeds bench
	holds 'all(.[]; .changed == 1 and .ms > 3000 and .ms < 3200)'
}
