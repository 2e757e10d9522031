# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Programs that write the PMU's registers, as 64-bit, ARM and Thumb code.
# boot: --icount --smp 1 --cpu cortex-a72 --other-module

suites='suite suite-arm suite-thumb'

loop_is_right() {
	exits 0 "${1:-suite}" time
	holds '. >= 60000 and . <= 60010'
}

test_suites_run_unchanged() {
	load access=emulate
	is "$(cat $sys/access)" emulate
	start reader reader 0 1000
	start rival rival pinned 0
	for suite in $suites; do
		exits 0 as_user $suite run 20
		holds 'length == 20 and all(.[]; . >= 60000 and . <= 60010)'
	done
	finish rival
	finish reader
	is "$(repairs) $(dmesg | grep -c ignores)" '0 0'
	exits 0 pmcyc status
}

test_what_cannot_be_honoured_changes_nothing() {
	load access=emulate
	start reader reader 0 1000
	for request in 'suite pmcr 9:divide' 'suite-arm pmcr 0x17:reset' 'poke write-cycles 0:set the cycle' \
		'poke write-filter 0xc0000000:filter' 'suite-thumb event:use an event counter'; do
		exits 0 ${request%:*}
		has "$(dmesg)" "tried to ${request#*:}"
		loop_is_right
	done
	finish reader
	for _ in $(seq 20); do
		suite pmcr 9
	done
	[ "$(dmesg | grep -c ignores)" -lt 20 ] || fail 'every one was logged'
	for instruction in write-access read-el1 undefined; do
		exits $SIGILL poke $instruction
	done
}

test_32_bit_details() {
	load access=emulate
	for suite in suite-arm suite-thumb; do
		is "$($suite conditional)" 1
		exits 0 $suite wide
		holds '. > 0 and . < 1e6'
	done
}

test_32_bit_programs_get_the_repair_and_the_hint() {
	load
	for suite in suite-arm suite-thumb; do
		exits $SIGILL $suite pmcr 1
		has "$(dmesg -c | grep "pmcyc: $suite")" access=emulate
		! has_user_access || user_access 0
		loop_is_right $suite
	done
	! has_user_access || is "$(repairs)" 2
}

test_emulation_needs_the_kprobe() {
	exits 1 load access=emulate repair=0
	has "$(dmesg)" 'access=emulate needs a kprobe'
}

# is_put_right STATE COMMAND...
is_put_right() {
	damage=$1
	shift
	"$@"
	exits 1 pmcyc status --json
	holds ".cpus[0] | .state == \"$damage\" and .fix == \"sudo pmcyc enable\""
	is "$(PMCYC_SOURCE=module clocks open)" EIO
	exits 1 pmcyc selftest
	has "$out" 'sudo pmcyc enable'
	exits 0 pmcyc enable
	loop_is_right
}

test_stopped_or_divided_counter_shows_and_is_put_right() {
	load access=full
	is_put_right stopped suite run 1
	is_put_right stopped suite pmcr 0
	is_put_right stopped poke write-filter 0x40000000
	is_put_right divided suite pmcr 9
}

test_enable_starts_perfs_counters_again() {
	load access=full
	start rival rival pinned 0
	before=$(poke read-enabled)
	suite run 1
	pmcyc enable
	is "$(poke read-enabled)" $before
	finish rival
}

test_loading_undoes_an_older_enablers_divider() {
	insmod other.ko divide=1
	rmmod other
	load
	loop_is_right
}

test_divider_of_another_module_is_noticed() {
	load
	insmod other.ko divide=1
	rmmod other
	is "$(PMCYC_SOURCE=module clocks open)" EIO
	in_state 0 divided
	pmcyc enable
	loop_is_right
}

test_it_stays_while_another_module_wraps_it() {
	load
	insmod other.ko
	exits 1 rmmod pmcyc
	has "$err" 'in use'
	rmmod other
	rmmod pmcyc
	start rival rival churn 0
	finish rival
}

test_unloading_puts_back_no_code_that_is_gone() {
	insmod other.ko
	load
	rmmod other
	rmmod pmcyc
	start rival rival churn 0
	finish rival
}
