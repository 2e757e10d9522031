# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154 # the harness sets the variables
# A core whose top speed is nearly ten times its idle speed.
# boot: --smp 1 --model mhz=250-2400 --model period=50000 --model stall=20 --cpu-option cntfrq=25000000

test_recorded_cycles_do_not_wrap() {
	load
	go_idle
	exits 0 pmcyc record -o "$scratch/trace" timed after-a-ramp
	exits 0 pmcyc report --json "$scratch/trace"
	agrees '(.start_hz | near(250e6; 1)) and (.functions[] | select(.name == "over_24_bits").total_cycles | near(18e6; 1))'
}
