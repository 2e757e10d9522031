# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Why a call or a gap was slow, and pmcyc jitter, with causes that are planted. An instruction is 1 ns.
# boot: --icount --smp 1 --append cryptomgr.notests

parts='def near($truth): (. / $truth - 1 | fabs) <= 0.1;
	def part($cause): [.causes[] | select(.cause == $cause).ns] | add // 0;
	def named($name): [.causes[] | select(.name == $name).ns] | add // 0;
	def call($name): .slowest[] | select(.callees[0].name == $name or .name == $name);'

record_calls() {
	exits 0 pmcyc record -o "$scratch/trace" "$@" calls
	exits 0 pmcyc report --json --slowest 5 request "$scratch/trace"
	holds 'all(.slowest[]; (.causes | map(.ns) | add) - .ns | fabs < 10)'
}

patched='--function request --function works --function sleeps --function waits --function ticks --function is_interrupted delayed'

each_part_is_right() {
	record_calls "$@"
	holds "$parts"'all(.slowest[]; (part("work") | near(2e6)) and part("unknown") == 0 and part("paused") == 0)'
	holds "$parts"'call("sleeps") | (part("asleep") | near(1e7)) and part("task") < 1e5'
	holds "$parts"'call("waits") | (named("first-rival") | near(8e6)) and (named("second-rival") | near(4e6)) and part("asleep") == 0'
	# A hundred short interrupts: the kernel's entry and exit, which are in no handler, are a third of each.
	holds "$parts"'call("ticks") | named("arch_timer") / (.ns - 2e6) | . > 0.5 and . < 1'
}

test_each_part_of_a_slow_call_is_right() {
	load
	each_part_is_right $patched
	each_part_is_right delayed-marked
	exits 0 pmcyc report --slowest 1 waits "$scratch/trace"
	has "$out" 'waiting for a CPU: first-rival had it'
}

needs_timers_in_interrupts() {
	! has_preempt_rt || skip "with PREEMPT_RT, a program's timers and all softirqs run in threads, not in an interrupt"
}

test_a_long_interrupt_is_named_with_its_time() {
	needs_timers_in_interrupts
	load
	for command in "$patched" delayed-marked "--slower-than 1ms $patched" "--last 1M $patched"; do
		record_calls $command
		holds "$parts"'call("is_interrupted") | (.ns - 2e6) as $truth | $truth > 1e5 and (named("arch_timer") | near($truth))'
	done
}

test_a_softirq_that_an_interrupt_raises_in_a_system_call_is_named() {
	needs_timers_in_interrupts
	load
	exits 0 pmcyc record -o "$scratch/trace" --function request delayed system-calls
	exits 0 pmcyc report --json --slowest 100 "$scratch/trace"
	holds "$parts"'[.slowest[] | select(named("TIMER softirq") > 0)] | length >= 10'
}

test_filters_keep_the_causes() {
	load
	each_part_is_right --slower-than 1ms $patched
	each_part_is_right --last 1M $patched
}

causes_are_unknown() {
	[ $PMCYC_SOURCE != module ] || return 0
	record_calls $patched
	holds 'all(.slowest[].causes[]; .cause == "unknown" and .name == null)'
	holds "$parts"'call("sleeps") | .off_cpu_ns | near(1e7)'
	exits 0 delayed gaps
	holds 'all(.cause == "unknown" and .name == "")'
}

test_a_source_that_cannot_tell_says_unknown() {
	each_source causes_are_unknown
}

test_another_users_task_is_named_only_to_root() {
	load
	start burster delayed bursts 5
	for who in 'sh -c' as_user; do
		rm -f "$scratch/trace"
		exits 0 $who "pmcyc record -o $scratch/trace --function request delayed beside"
		exits 0 pmcyc report --json --slowest 1 "$scratch/trace"
		[ "$who" = as_user ] && name='(another user)' || name=burster
		holds "$parts .slowest[0] | named(\"$name\") | near(2e6)"
	done
	is "$(grep -c burster "$scratch/trace")" 0
	# The recorded process can read its own page, so it is the one whose rights count.
	exits 0 pmcyc record -o "$scratch/by-root" --function request delayed beside "$(id -u user)"
	exits 0 pmcyc report --json --slowest 1 "$scratch/by-root"
	holds "$parts"'.slowest[0] | named("(another user)") | near(2e6)'
	exits 0 as_user pmcyc jitter --json --duration 0.1
	holds '.cpus[0].causes[0] | .cause == "task" and .name == "(another user)"'
	finish burster
}

test_gaps_of_a_poll_loop_have_their_causes() {
	load
	exits 0 delayed gaps
	holds 'map([.packets, .cause, .name]) == [[3, "task", "first-rival"], [2, "asleep", ""], [4, "work", ""], [1, "work", ""]]'
	holds '(.[0].share - 12 / 14 | fabs) < 0.02 and (.[1].share - 10 / 12 | fabs) < 0.02'
	exits 0 delayed gaps short
	holds 'length == 10 and all(.cause == "interrupt" and (.name | test("^arch_timer$| softirq$")))'
}

# Now and then a kernel thread works just before or after a burst, and that stall is truly longer. So
# the third longest stall stands for the bursts.
bursts_are_the_longest_stalls() {
	holds "$parts"'.cpus[0] | (.longest[2] | .cause == "task" and (.ns | near(2e6))) and
		.causes[0].max_ns == .longest[0].ns and .max_ns == .longest[0].ns'
}

test_jitter_finds_a_task_and_the_tick() {
	load
	start burster delayed bursts 48
	before=$(date +%s)
	exits 0 pmcyc jitter --json --duration 1 --plot "$scratch/plot.svg"
	holds ".cpus[0].longest[0].time | . >= $before and . <= $(date +%s) + 1"
	holds '.cpus[0] | (.seconds - 1 | fabs) < 0.01 and (.causes | map(.count) | add) == .stalls and .threshold_ns == 1000'
	holds "$parts"'.cpus[0].causes[0] | .cause == "task" and .name == "burster" and (.count - 20 | fabs) <= 1 and
		(.total_ns / .count | near(2e6)) and (.fix | contains("isolcpus"))'
	bursts_are_the_longest_stalls
	holds '.cpus[0].causes | map(.total_ns) | . == (sort | reverse)'
	# The kernel ticks 250 times a second, and 10 of those ticks fall into a burst.
	holds "$parts"'.cpus[0].causes[] | select(.name == "arch_timer") | .cause == "interrupt" and (.count | near(240)) and (.fix | contains("nohz_full"))'
	holds "(.cpus[0].causes[] | select(.name == \"arch_timer\").irq) == $(awk '/arch_timer/ { print $1 + 0 }' /proc/interrupts)"
	holds "$parts"'.cpus[0] | (.stalled_share | near(0.041)) and .p50_ns < 2e4 and (.p99_ns | near(2e6)) and all(.causes[]; .cause != "unknown" and .cause != "paused")'
	has "$(cat "$scratch/plot.svg")" 'pmcyc jitter --json --duration 1'
	grep -q "class='task'[^>]* d='M" "$scratch/plot.svg"
	finish burster
}

jitter_guesses_nothing() {
	[ $PMCYC_SOURCE != module ] || return 0
	exits 0 pmcyc jitter --json --duration 0.3
	holds "$parts"'.cpus[0] | (.causes[0] | .cause == "task" and .name == null) and
		all(.causes[]; .cause == "task" or .cause == "unknown") and (.stalled_share - 0.04 | fabs) < 0.01'
	bursts_are_the_longest_stalls
}

test_jitter_without_the_module() {
	start burster delayed bursts 48
	each_source jitter_guesses_nothing
	finish burster
}

test_jitter_as_a_check() {
	load
	start burster delayed bursts 48
	exits 0 pmcyc jitter --duration 0.2 --fail-above 50ms
	exits 1 pmcyc jitter --duration 0.2 --fail-above 1ms
	has "$err" 'above the limit of 1.00 ms'
	has "$err" 'isolcpus'
	finish burster
	exits 1 pmcyc jitter --duration 0.1 --fail-above 20ns --json
	holds '.passed == false and any(.warnings[]; .code == "too-coarse")'
	exits 1 sh -c 'pmcyc jitter --duration 60 --fail-above 1s --json & sleep 0.6; kill $!; wait $!'
	holds '.passed == false and .warnings[0].code == "interrupted" and .cpus[0].seconds < 1 and .cpus[0].stalls > 0'
}
