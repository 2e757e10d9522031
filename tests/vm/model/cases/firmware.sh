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
