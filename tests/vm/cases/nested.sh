# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Inside a KVM guest, where each read of the PMU exits to the host.
# long: --icount --smp 1 --board el2 --cpu cortex-a72 --with-kernel --with qemu-system-arm:qemu-system-aarch64

test_trapped_counter_is_reported() {
	in_guest 'pmcyc status; pmcyc calibrate --warm-up 0'
	has "$out" 'CPU 0: on'
	has "$out" 'reads of the PMU are trapped'
	has "$out" 'reads of the counter are trapped'
}
