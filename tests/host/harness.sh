# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2154 # variables shared with the harness
# The harness's own checks can fail.

# fails OUTPUT COMMAND...
fails() {
	out=$1
	shift
	! ("$@") 2>/dev/null || fail "'$*' passed on '$out'"
}

test_all_of_nothing_fails() {
	out='[1]'
	holds 'all(.[]; . == 1) and all(. == 1) and all and (all(. == 2) | not)'
	fails '[]' holds 'all(.[]; . == 1)'
	fails '[]' holds 'all(. == 1)'
	fails '[]' holds 'all(. == 1) | not'
	fails '' holds 'length == 0'
}

test_missing_field_is_not_small() {
	out='{"cycles": 1}'
	holds '.cycles < 5 and ({made: 1} | .made < 5)'
	fails "$out" holds '.cycels < 5'
}

test_empty_text_is_not_found() {
	fails '' has text ''
}
