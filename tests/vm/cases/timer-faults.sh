# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Timers as firmware and errata leave them.
# once: --icount --board wrong-cntfrq
# once: --icount --board trapped-timer
# once: --icount --cpu-option cntfrq=1000000

test_calibrate_warns_of_just_that() {
	case $BOOT in
	*wrong*) code=cntfrq-wrong ;;
	*trapped*) code=timer-trapped ;;
	*) code=timer-coarse ;;
	esac
	load
	exits 0 pmcyc calibrate --warm-up 0 --json
	holds "[.warnings[].code] == [\"$code\"] and .warnings[0].fix != \"\""
	holds 'all(.cpus[]; (.ratio / (1e9 / .cntfrq | floor) - 1 | fabs) * 1e6 <= .error_ppm)'
}

test_header_agrees_with_the_kernel_on_time() {
	load
	exits 0 clocks rate
	holds '(.now_ratio - 1 | fabs) < 1e-3'
	case $BOOT in
	*wrong*) holds '(.timer_hz / 50e6 - 1 | fabs) < 1e-3' ;;
	esac
	exits 0 spans nops
	holds 'all(.[]; (.cycles - .n | fabs) <= 3)'
}
