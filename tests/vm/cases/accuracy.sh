# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Calibration against the emulator's known ratio, floor(1e9 / CNTFRQ).
# once: --icount --cpu-option cntfrq=5000000
# once: --icount --cpu-option cntfrq=19200000 --smp 4
# once: --icount --cpu-option cntfrq=1000000000
# long: --icount --cpu-option cntfrq=7000000
# long: --icount --cpu-option cntfrq=54000000

test_within_a_tenth_of_a_ppm_and_its_bound() {
	load
	exits 0 as_user 'for i in 1 2 3 4 5; do pmcyc calibrate --warm-up 0 --json; done'
	hz=$(echo "$BOOT" | sed 's/.*cntfrq=\([0-9]*\).*/\1/')
	holds "all(.[]; .format == 1 and .timer == {hz: $hz, step: 1} and .warnings == [])"
	holds "all(.[]; (.cpus | length) == $(nproc)) and all(.[].cpus[];
		((.ratio / (1e9 / $hz | floor) - 1 | fabs) * 1e6) as \$off |
		.source == \"module\" and \$off <= 0.1 and \$off <= .error_ppm and .error_ppm <= 2 and
		(.hz / .ratio / $hz - 1 | fabs) < 1e-12)"
}

test_header_measures_the_same_rate() {
	load
	exits 0 clocks rate
	holds '(.hz / .timer_hz / (1e9 / .timer_hz | floor) - 1 | fabs) < 1e-4 and (.now_ratio - 1 | fabs) < 1e-3'
}

test_timer_source_within_two_ticks_and_half_a_percent() {
	tick=$(clocks rate | jq '1e9 / .timer_hz | floor')
	exits 0 env PMCYC_SOURCE=timer spans nops
	holds "length == 7 and all(.[]; (.cycles - .n | fabs) <= 2 * $tick + 0.005 * .n)"
}
