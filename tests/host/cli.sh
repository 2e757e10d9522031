# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The tool on this machine, under ASan and UBSan.

PATH=$PWD/build/unit:$PATH

test_help_and_version() {
	exits 0 pmcyc --help
	for command in $(echo "$out" | awk '/^  [a-z]/ { print $1 }'); do
		exits 0 pmcyc $command --help
		has "$out" "usage: pmcyc $command"
		is "$(pmcyc help $command)" "$out"
	done
	[ -n "$command" ]
	exits 0 pmcyc --version
	has "$(grep 'define PMCYC_VERSION' include/pmcyc/uapi.h)" "\"${out#pmcyc }\""
}

test_wrong_usage_gets_one_line() {
	refuses 2 "unknown command 'calibre'" pmcyc calibre
	refuses 2 "no option '--jsno'" pmcyc status --jsno
	refuses 2 'needs a value' pmcyc calibrate --cpus
	refuses 2 "unexpected argument '0'" pmcyc calibrate 0
	refuses 2 'go with --watch' pmcyc calibrate --count 2
	refuses 2 'unknown command' pmcyc "$(printf 'a\nb')"
}

test_bad_values_get_one_line() {
	refuses 2 'runs backwards' pmcyc calibrate --cpus 3-1
	refuses 2 'empty' pmcyc calibrate --cpus ''
	refuses 2 'there is no CPU 8000' pmcyc calibrate --cpus 8000
	refuses 2 'above 0' pmcyc calibrate --duration 0
	refuses 2 '1ms to 60s' pmcyc calibrate --duration 2min
	refuses 2 'comma is ambiguous' pmcyc calibrate --duration 1,5
	refuses 2 '0 to 60min' pmcyc calibrate --warm-up 61min
	refuses 2 "warm-up '-1'" pmcyc calibrate --warm-up -1
	refuses 2 'expected module' pmcyc calibrate --source tsc
	refuses 2 'PMCYC_SOURCE' env PMCYC_SOURCE=tsc pmcyc calibrate
}

test_calibrates_with_the_portable_source() {
	exits 0 pmcyc calibrate --json --warm-up 50ms --source clock --plot "$scratch/a.svg"
	holds '.format == 1 and .timer.hz == 1e9 and all(.cpus[]; .source == "clock" and .estimated and .hz > 1e7)'
	holds 'any(.warnings[]; .code == "estimated")'
	xmllint --noout "$scratch/a.svg"
}

test_failed_writes_are_errors() {
	refuses 1 'No space left' sh -c 'pmcyc --help >/dev/full'
	refuses 1 'No such file' pmcyc calibrate --warm-up 0s --plot "$scratch/none/a.svg"
}

test_status_on_another_architecture() {
	[ "$(uname -m)" != aarch64 ] || skip 'this machine is ARM64'
	exits 1 pmcyc --json
	holds '.source.name == "clock" and all(.cpus[]; .cause | contains("ARM64"))'
	refuses 1 'it needs ARM64' pmcyc calibrate --source module
}
