# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# This machine's own cores, with the sources that this user has. Nothing here loads the module.
# The tool is the optimised build, as a sanitizer's code would lengthen each span.

test_selftest_reports_each_source() {
	out=$(build/host/pmcyc selftest --timing --json || :)
	holds '.cpus == [] and [.timing[:5][].source] == ["module", "perf", "perf-syscall", "timer", "clock"]'
	holds '.timing[4] | .unavailable == null and [.additions[].expected] == [8, 32, 128, 10000] and .cost_ns.clock_gettime > 0'
	holds 'all(.timing[]; (.unavailable == null) == has("hz"))'
}

test_work_of_known_length_is_timed_rightly() {
	[ "$(uname -m)" = aarch64 ] || skip 'this is no ARM64 machine'
	status=0
	build/host/pmcyc selftest --timing >"$scratch/report" || status=$?
	while IFS= read -r line; do
		note "$line"
	done <"$scratch/report"
	is $status 0
}
