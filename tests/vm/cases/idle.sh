# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Idle states that lose the PMU's state, and suspend.
# once: --board retention
# boot: --board power-down --cpu cortex-a72

idle_entries() {
	cat /sys/devices/system/cpu/cpu1/cpuidle/state1/usage
}

survives_idle() {
	[ "$(uname -r | cut -d. -f1,2)" != 5.10 ] || skip "Debian's 5.10 is built without the PSCI idle driver"
	before=$(idle_entries)
	start_readers 5000
	eventually slept_often
	finish_readers
	is "$(repairs)" 0
}

slept_often() {
	[ "$(idle_entries)" -gt $((before + 100)) ]
}

test_idle() {
	load
	survives_idle
}

test_idle_without_kprobes() {
	load repair=0
	survives_idle
}

survives_suspend() {
	! grep -q deep /sys/power/mem_sleep || echo deep >/sys/power/mem_sleep
	start_readers 1000
	before=$(cat /sys/power/suspend_stats/success)
	echo +2 >/sys/class/rtc/rtc0/wakealarm
	echo mem >/sys/power/state
	case $BOOT in
	*power-down*) has "$(dmesg)" 'suspend entry (deep)' ;;
	*) has "$(dmesg)" 'suspend entry (s2idle)' ;;
	esac
	is "$(cat /sys/power/suspend_stats/success)" $((before + 1))
	sleep 0.2
	finish_readers
}

test_stamps_run_on_through_suspend() {
	exits 0 stamps suspend 'echo +2 >/sys/class/rtc/rtc0/wakealarm; echo mem >/sys/power/state'
	holds 'all(.[:2][]; ([.monotonic, .realtime] | max) <= .stated and .stated < 1e6)'
	holds '.[2] | (.asleep - .by_the_kernel | fabs) < 5e7'
	# With no idle driver, the kernel's clocks do not stop.
	[ ! -d /sys/devices/system/cpu/cpu1/cpuidle ] || holds '.[2].asleep > 2e8'
}

test_suspend_to_ram() {
	load
	survives_suspend
}

test_suspend_to_ram_without_kprobes() {
	load repair=0
	survives_suspend
}
