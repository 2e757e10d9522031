# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Two hardware threads of one core. Linux 6.19 and later do not use PMCCNTR there.
# boot: --board smt

is_withheld() {
	[ "$(uname -r | awk -F. '{ print $1 * 100 + $2 }')" -ge 619 ]
}

# advice_is_right COMMAND...: which runs a program as root or as a user.
advice_is_right() {
	exits 1 "$@" pmcyc status --json
	holds 'all(.cpus[]; .state == "withheld" and (.cause | contains("SMT")) and (.fix | contains("perf_user_access=1")))'
	holds 'tostring | contains("modprobe") | not'
}

test_status_gives_the_cause_and_the_source_to_use() {
	if ! is_withheld; then
		exits 1 pmcyc status --json
		holds 'all(.cpus[]; .state == "not-loaded")'
		load
		exits 0 pmcyc status
		return
	fi
	advice_is_right as_user
	exits 1 load
	has "$(dmesg)" 'SMT'
	advice_is_right env
	paranoid 2
	user_access 1
	has "$(as_user clocks open)" 'perf '
}
