# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Firmware takes the core for 150 µs in every 2 ms, and stops the counter meanwhile.
# boot: --smp 1 --board pi5 --model firmware=2000,150

rate_is_steady() {
	exits 0 $way pipeline steady
	agrees "all(.lowest, .highest; near($top; 1))"
}

test_firmware_does_not_lower_the_rate() {
	each_way rate_is_steady
}

# Its 20 million instructions take as many cycles, and the rest of its time is firmware's.
pause_is_found() {
	exits 0 pmcyc record -o "$scratch/trace" --function request delayed firmware
	exits 0 pmcyc report --json --slowest 3 "$scratch/trace"
	agrees "all(.slowest[]; (.ns - .cycles * 1000 / $top) as \$truth | \$truth > 5e5 and
		(.causes[] | select(.cause == \"paused\").ns | near(\$truth; 10)) and .causes[0].cause == \"$1\")"
	exits 0 pmcyc jitter --json --duration 0.1
	agrees '.cpus[0].causes[0] | .cause == "paused" and (.count | near(50; 10)) and (.total_ns / .count | near(150e3; 10)) and (.fix | contains("firmware"))'
}

test_firmware_is_a_pause() {
	load
	pause_is_found work
	user_access 1
	export PMCYC_SOURCE=perf
	pause_is_found unknown
}

test_the_timer_alone_cannot_see_a_pause() {
	exits 0 env PMCYC_SOURCE=timer pmcyc jitter --json --duration 0.1
	agrees '.cpus[0] | (.causes[0] | .cause == "unknown" and (.total_ns | near(7.5e6; 10))) and all(.causes[]; .cause != "paused")'
}

test_a_poll_loops_gaps_are_pauses() {
	load
	exits 0 delayed gaps short
	agrees 'length == 10 and all(.cause == "paused" and (.ns * .share | near(150e3; 10)))'
}
