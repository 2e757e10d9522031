# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154 # the harness sets the variables
# A governor so quick that the core often speeds up while a clock opens.
# boot: --smp 1 --model mhz=408-2016 --model period=2300 --model stall=50 --cpu-option cntfrq=25000000

test_a_step_while_opening_leaves_no_lasting_error() {
	exits 0 env PMCYC_SOURCE=timer RAMP_MS=4 speeds open-on-the-ramp 250
	out=$(echo "$out" | jq -s '{count: length, min: min, max: max}')
	agrees ".count == 250 and all(.min, .max; near($top; 1))"
}
