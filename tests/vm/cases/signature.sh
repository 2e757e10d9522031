# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# As under Secure Boot.
# once: --append module.sig_enforce=1

test_status_names_the_signature() {
	exits 1 load
	has "$err" 'Key was rejected by service'
	exits 1 as_user pmcyc status --json
	holds 'all(.cpus[]; .state == "signature-refused" and (.fix | contains("mokutil")))'
}
