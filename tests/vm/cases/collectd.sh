# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Debian's collectd, with the plug-in and with monitor under its exec plug-in.
# once: --icount=2 --with collectd-core:collectd --with collectd-core:/usr/lib/collectd/csv.so --with collectd-core:/usr/lib/collectd/exec.so --with collectd-core:/usr/share/collectd/types.db

# Starts it with the configuration on standard input.
start_collectd() {
	cp guest/arm_pmu.so /usr/lib/collectd
	printf '%s\n' 'Hostname "box"' 'Interval 0.2' "BaseDir \"$scratch\"" 'AutoLoadPlugin true' \
		'<Plugin csv>' "DataDir \"$scratch\"" '</Plugin>' "$(cat)" >"$scratch/conf"
	collectd -f -C "$scratch/conf" >"$scratch/said" 2>&1 &
	echo $! >"$scratch/job-collectd.pid"
}

has_three_values() {
	[ "$(cat "$scratch/box/$1"-[0-9]* 2>/dev/null | wc -l)" -gt 3 ]
}

# Waits for values of a series, and leaves the last two's difference per second in $out.
rate_of() {
	eventually has_three_values "$1"
	out=$(tail -n 2 "$scratch/box/$1"-[0-9]* | awk -F, 'NR == 2 { print ($2 - n) / ($1 - t) } { t = $1; n = $2 }')
}

said() {
	grep -q "$1" "$scratch/said"
}

test_intel_pmu_block_works() {
	printf '%s' '[{"EventName": "odd/\"name", "EventCode": "0x11"}]' >"$scratch/list.json"
	start_collectd <<-END
		<Plugin arm_pmu>
		ReportKernelPMUEvents true
		reporthardwarecacheevents true
		ReportSoftwareEvents true
		EventList "$scratch/list.json"
		HardwareEvents "INST_RETIRED,odd/\"name" "L2_RQSTS.CODE_RD_HIT"
		Cores "0-1"
		</Plugin>
	END
	rate_of arm_pmu-0-1/counter-cpu-cycles
	holds '(. / 2e9 - 1 | fabs) < 0.05'
	rate_of 'arm_pmu-0-1/counter-odd_"name'
	is "$(find "$scratch/box" -type f | sed 's/.*counter-//; s/-[0-9-]*$//' | LC_ALL=C sort | tr '\n' ' ')" \
		'INST_RETIRED alignment-faults context-switches cpu-clock cpu-cycles cpu-migrations emulation-faults instructions major-faults minor-faults odd_"name page-faults task-clock '
	said "'LLC-prefetch-misses' is unsupported"
	said "unknown event 'L2_RQSTS.CODE_RD_HIT'"
	kill $!
	wait $!
}

test_each_core_by_itself() {
	printf '%s\n' '<Plugin arm_pmu>' 'HardwareEvents "cycles"' '</Plugin>' | start_collectd
	rate_of arm_pmu-1/counter-cycles
	holds '(. / 1e9 - 1 | fabs) < 0.05'
}

test_each_line_of_cores_has_its_own_events() {
	printf '%s\n' '<Plugin arm_pmu>' 'HardwareEvents "cycles"' 'Cores "0"' 'HardwareEvents "instructions"' 'Cores "[0-1]"' \
		'AggregateUncorePMUs true' '</Plugin>' | start_collectd
	rate_of arm_pmu-1/counter-instructions
	is "$(cd "$scratch/box" && find . -type f | sed 's/-[0-9-]*$//' | sort -u | xargs)" \
		'./arm_pmu-0/counter-cycles ./arm_pmu-0/counter-instructions ./arm_pmu-1/counter-instructions'
}

test_isolated_cores_are_spared_unless_named() {
	echo 1 >"$scratch/isolated"
	mount --bind "$scratch/isolated" /sys/devices/system/cpu/isolated
	printf '%s\n' '<Plugin arm_pmu>' 'HardwareEvents "cycles"' 'HardwareEvents "instructions"' 'Cores "1"' '</Plugin>' | start_collectd
	rate_of arm_pmu-1/counter-instructions
	umount /sys/devices/system/cpu/isolated
	is "$(cd "$scratch/box" && find . -type f | sed 's/-[0-9-]*$//' | sort -u | xargs)" \
		'./arm_pmu-0/counter-cycles ./arm_pmu-1/counter-instructions'
}

test_bad_blocks_are_errors() {
	printf '%s\n' '<Plugin arm_pmu>' 'Cores "[0-1]" "1"' 'Colour true' '</Plugin>' | start_collectd
	eventually said 'unknown option "Colour"'
	said 'CPU 1 is in two groups'
}

test_monitor_under_exec() {
	paranoid 0
	start_collectd <<-END
		<Plugin exec>
		Exec "nobody" "/usr/bin/pmcyc" "monitor" "--format" "putval" "-e" "cpu-cycles,armv8/r8/"
		</Plugin>
	END
	rate_of arm_pmu-1/counter-cpu-cycles
	holds '(. / 1e9 - 1 | fabs) < 0.1'
	rate_of arm_pmu-0/counter-armv8_r8_
	rate_of arm_pmu-0/gauge-ipc
	rate_of arm_pmu-0/frequency-effective
	killall pmcyc
}
