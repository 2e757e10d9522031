# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# /dev/pmuctl.
# once:

reads() {
	is "$(cat /dev/pmuctl)" "$(printf 'PMCCNTR=%d\nCNTKCTL EL0 access = %d' "$@")"
}

writes() {
	# shellcheck disable=SC2059 # the text has escapes
	is "$(printf "$1" | pmuctl write)" "$2"
}

test_only_root_may_open_it() {
	load
	is "$(stat -c %a /dev/pmuctl /dev/pmcyc | xargs)" '600 444'
}

test_text_switches_the_counter() {
	load
	reads 1 0
	for text in 'PMCCNTR=1\n' ' PMCCNTR = 0x10 \r\n' 'PMCCNTR=-1' 'PMCCNTR=010\0\0'; do
		echo PMCCNTR=0 >/dev/pmuctl
		reads 0 0
		cannot_read $cpus
		writes "$text" 0
		reads 1 0
		can_read $cpus
	done
}

test_short_reads_are_whole() {
	load cpus=0
	is "$(on_cpu 1 dd if=/dev/pmuctl bs=1 2>/dev/null)" "$(on_cpu 0 cat /dev/pmuctl)"
	reads 1 0
}

test_bad_writes_change_nothing() {
	load
	for text in PMCCNTR PMCCNTR= =0 pmccntr=0 PMCCNTR=0x 'PMCCNTR=0 0' 'PMCCNTR=0\nCNTKCTL=1' \
		'PMCCNTR=0\0x' PMCCNTRX=0 CNTKCTL=08 CNTKCTL=99999999999999999999 '\n' '%4000sPMCCNTR=0'; do
		writes "$text" 22
	done
	reads 1 0
	can_read 0
}

test_ioctls() {
	load
	is "$(pmuctl ioctl 0x4004F100 0) $(pmuctl ioctl 0x4004F101 5)" '0 0'
	reads 0 1
	is "$(pmuctl ioctl 0x4004F100 1) $(pmuctl ioctl 0x4004F101 0)" '0 0'
	is "$(pmuctl ioctl 0x4004F102 0) $(pmuctl ioctl 0x4004F100)" '25 14'
	reads 1 0
}

test_timer_control_follows_hotplug_and_unloading() {
	load
	exits $SIGILL poke read-timer-control
	echo CNTKCTL=1 >/dev/pmuctl
	set_online 1 0
	set_online 1 1
	for cpu in $cpus; do
		on_cpu $cpu poke read-timer-control
	done
	echo CNTKCTL=0 >/dev/pmuctl
	exits $SIGILL on_cpu 1 poke read-timer-control
	# The timer itself is as readable as before.
	is "$(PMCYC_SOURCE=timer clocks open)" 'timer 0'
	echo CNTKCTL=1 >/dev/pmuctl
	rmmod pmcyc
	exits $SIGILL on_cpu 1 poke read-timer-control
}
