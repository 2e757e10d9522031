# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc calibrate on an idle machine, under quick and slow governors.
# boot: --model mhz=600-1750,500-2400 --model period=20000 --model steps=3 --model stall=20 --with bsdutils:script
# boot: --smp 1 --model mhz=408-2016 --model period=200000 --model stall=50 --cpu-option cntfrq=25000000 --with bsdutils:script
# boot: --smp 1 --model mhz=500-2000 --model period=50000 --model steps=4 --model stall=35 --model wander=100,7000 --with bsdutils:script

wander=$(setting wander 0)
wander=${wander%,*}

gives_the_busy_speed() {
	go_idle
	percent=0.01 which=all
	# On the model, CPUs take turns, and another's turn would fall into a chain of additions.
	counts || percent=0.5 which=0
	exits 0 $way pmcyc calibrate --json --cpus $which
	agrees "all(.cpus[]; .cpu as \$cpu | .settled and (.disturbed | not) and
		(.start_hz | near(${lows}[\$cpu] * 1e6; 1)) and
		(.error_ppm / 1e4) as \$bound | (.hz | near(${tops}[\$cpu] * 1e6; [$percent, \$bound] | min)))"
	holds '[.warnings[] | select(.normal | not).code] - ["estimated"] == []'
}

test_busy_speed_with_each_source() {
	each_way gives_the_busy_speed
}

test_healthy_core_gets_no_warning() {
	load
	go_idle
	exits 0 pmcyc calibrate --cpus 0
	is "$err" ''
	has "$out" 'the counter stops in idle, which is normal'
	is "$(echo "$out" | awk '$2 == "module" { printf "%.0f %d %d", $4, $6, NF }')" "$top $low 6"
}

test_bound_covers_the_wander() {
	load
	exits 0 pmcyc calibrate --cpus 0 --json
	holds "(.cpus[0] | .error_ppm >= $wander / 2 and .error_ppm <= 5 * $wander + 5 and (.disturbed | not))"
	holds '[.warnings[].code] == ["stops-in-idle"]'
}

test_warm_up_of_a_given_length() {
	load
	go_idle
	exits 0 pmcyc calibrate --cpus 0 --json --warm-up 0 --duration 2
	agrees ".cpus[0] | .warm_up_ns == 0 and .settled == null and (.start_hz | near(${low}e6; 1)) and .hz < ${top}e6 * 0.6"
	go_idle
	exits 0 pmcyc calibrate --cpus 0 --json --warm-up 0.9s
	agrees ".cpus[0] | (.warm_up_ns | near(9e8; 1)) and .settled and (.hz | near(${top}e6; 0.01))"
}

test_plot_shows_each_step_of_the_ramp() {
	load
	go_idle
	exits 0 pmcyc calibrate --cpus 0 --plot "$scratch/a.svg"
	has "$(cat "$scratch/a.svg")" "from $low to $top MHz"
	out=$(sed -n "s/.*class='ramp'.*points='\([^']*\)'.*/\1/p" "$scratch/a.svg" | sed 's/[0-9.]*,//g')
	# In SVG, a higher speed has a lower y.
	holds "map(round) | . == (sort | reverse) and (unique | length) > $(setting steps 1)"
}

test_progress_is_for_a_terminal() {
	load
	mkdir -p /dev/pts
	mount -t devpts none /dev/pts
	exits 0 script -qec 'pmcyc calibrate --cpus 0' /dev/null
	umount /dev/pts
	has "$out" 'Warming up 1 CPU: 0.'
	has "$out" "$(printf '\r\033[KTimer:')"
}

# The guest has no cpufreq, so these files stand in for it.
test_warm_up_ends_sooner_at_the_top_speed_of_cpufreq() {
	load
	mkdir -p "$scratch/cpu0/cpufreq"
	cp -r /sys/devices/system/cpu/cpu0/regs "$scratch/cpu0"
	mount --bind "$scratch/cpu0" /sys/devices/system/cpu/cpu0
	for khz in ${top}000 ${top}0000; do
		echo $khz >"$scratch/cpu0/cpufreq/scaling_max_freq"
		go_idle
		pmcyc calibrate --cpus 0 --json
	done >"$scratch/runs"
	umount /sys/devices/system/cpu/cpu0
	out=$(cat "$scratch/runs")
	agrees "map(.cpus[0]) | all(.[]; .settled and (.hz | near(${top}e6; 0.01))) and
		.[0].warm_up_ns < ($RAMP_MS + 120) * 1e6 and .[1].warm_up_ns > 350e6"
	holds "map([.cpus[0].top_hz, .cpus[0].throttled_after_ns, (.warnings[] | select(.normal | not).code)]) ==
		[[${top}e6, null], [${top}e7, null, \"below-top-speed\"]]"
	has "$out" "top speed of ${top}0 MHz, but the busy core runs at $top MHz"
}

test_watch_gives_the_busy_speed_each_time() {
	load
	go_idle
	exits 0 pmcyc calibrate --cpus 0 --json --watch --count 2 --interval 1s
	agrees "map(.cpus[0]) | all(.[]; (.hz | near(${top}e6; 0.01)) and (.start_hz | near(${low}e6; 1)))"
	holds ".[1].cpus[0].warm_up_ns < ($RAMP_MS + 20) * 1e6"
}

test_readmes_program() {
	load
	go_idle
	exits 0 as_user taskset -c 0 readme
	has "$out" 'flags 0, from module'
	out=$(echo "$out" | awk '{ print "[" $1 "," $3 "]" }')
	agrees ".[0] > 3000 and (.[0] / .[1] * 1000 | near($low; 0.2))"
}
