# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A core that falls to 1,200 MHz after 150 ms of load, and stays there.
# boot: --smp 1 --model mhz=600-1750 --model stall=30 --model throttle=1200,150000

test_calibrate_gives_the_lasting_speed() {
	load
	go_idle
	exits 0 pmcyc calibrate --json
	agrees '.cpus[0] | .settled and (.disturbed | not) and (.hz | near(1.2e9; 0.01))'
}

test_calibrate_says_that_the_speed_fell() {
	load
	for PMCYC_SOURCE in module timer; do
		export PMCYC_SOURCE
		go_idle
		exits 0 pmcyc calibrate --warm-up 1s --json
		holds 'any(.warnings[]; .code == "throttled" and (.message | test("peak of 17.. MHz to a sustained 1[12].. MHz")))'
		agrees '.cpus[0] | (.peak_hz | near(1.75e9; 1)) and .throttled_after_ns > 1e8 and .throttled_after_ns < 2e8'
	done
}

test_bench_gives_the_lasting_speed() {
	load
	exits 0 speeds bench
	agrees 'all(.[]; (.ns | near(1003 / 1.2; 1)) and .changed == 0)'
}

clock_follows_it_down() {
	exits 0 env RAMP_MS=200 speeds from-idle
	agrees 'all(.[]; .mhz | near(1200; 1)) and (.[2].ns | near(1000 / 1.2; 5))'
}

test_clock_follows_it_down() {
	each_source clock_follows_it_down
}
