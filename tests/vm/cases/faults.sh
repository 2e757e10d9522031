# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Each step of loading fails in turn.
# once: --smp 1 --kbuild CONFIG_PMCYC_FAULTS=y
# long: --smp 2 --kbuild CONFIG_PMCYC_FAULTS=y

nothing_is_left() {
	no_files_are_left
	exits 1 grep -E 'pmcyc|force_signal' /sys/devices/system/cpu/hotplug/states \
		/sys/kernel/debug/kprobes/list
	cannot_read $cpus
	# A wrapper that was left would crash this.
	start rival rival churn 0
	finish rival
}

test_every_step_unwinds() {
	refused=0
	for step in $(seq 20); do
		if ! load fail_at=$step; then
			refused=$((refused + 1))
		elif pmcyc status; then
			break
		else
			# One CPU's event failed, and the module serves the other.
			grep -q failed $sys/cpu*/state
			pmcyc enable
			can_read $cpus
			rmmod pmcyc
		fi
		nothing_is_left
	done
	# Eight steps, a folder in sysfs, and for each CPU an event and a folder.
	is "$step" $((8 + 1 + 2 * $(nproc) + 1))
	[ $refused -ge 10 ] || fail "only $refused loads failed"
}
