#!/bin/sh
# SPDX-License-Identifier: MIT
# harness.sh FILE...: sources the files and runs each test_* function of the last,
# in a shell that stops at the first failure. It works in busybox's shell too.
# It prints "plan N", and then "ok NAME", "not ok NAME" or "skip NAME: REASON".
# shellcheck disable=SC1090,SC2016 # the files are arguments; jq has variables too

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*" >"$scratch/skipped"
	exit 0
}

# A line for whoever reads the results, also when the test passes.
note() {
	echo "# $*" >>"$scratch/notes"
}

is() {
	[ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

has() {
	[ -n "$2" ] || fail "has: there is nothing to look for"
	case $1 in
	*"$2"*) ;;
	*) fail "no '$2' in: $1" ;;
	esac
}

# exits STATUS COMMAND...: runs it, and leaves what it printed in $out and $err.
exits() {
	expected=$1 status=0
	shift
	"$@" >"$scratch/out" 2>"$scratch/err" || status=$?
	out=$(cat "$scratch/out") err=$(cat "$scratch/err")
	[ "$status" = "$expected" ] || fail "'$*' ended with $status, not $expected: $out $err"
}

# refuses STATUS WORDS COMMAND...: it says them in one line on stderr, and nothing else.
refuses() {
	wanted=$1 words=$2
	shift 2
	exits "$wanted" "$@"
	has "$err" "$words"
	is "$out$(wc -l <"$scratch/err")" 1
}

# In jq, all() of nothing is true, and a missing field is less than any number. Here both fail.
strict_jq='def all(items; test): [items | test] |
		if . == [] then error("all() of nothing") else map(select(not)) == [] end;
	def all(test): all(.[]; test);
	def all: all(.);
	def known_keys: [paths | .[] | strings] + [$filter | scan("(\\w+):")[]];
	def compared_keys: [$filter | scan("\\.([a-z_]+) <")[]];
	if . == [] then error("there is no output")
	elif compared_keys != [] and compared_keys - known_keys != [] then error("no field \(compared_keys - known_keys)")
	elif length == 1 then .[0] else . end'

# holds FILTER: jq's filter is true of $out. Several documents come as an array.
holds() {
	[ "$(printf '%s\n' "$out" | jq -s --arg filter "$1" "$strict_jq | $1")" = true ] ||
		fail "not true: $1; of: $(printf '%s\n' "$out" | jq -c . 2>/dev/null || echo "$out")"
}

# eventually COMMAND...: waits for it to succeed. The limit only guards against a hang.
eventually() {
	tries=600
	until "$@"; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || fail "never true: $*"
		sleep 0.05
	done
}

# after_each: a file may replace this; it fails the test by failing.
after_each() {
	:
}

for file; do
	. "$file"
done

names=$(sed -n 's/^test_\([a-z0-9_]*\)().*/\1/p' "$file" | grep -E "${ONLY:-.}")
echo "plan $(echo "$names" | wc -w)"
for name in $names; do
	scratch=$(mktemp -d)
	chmod 777 "$scratch"
	# Not in a condition, where "set -e" would be ignored.
	(
		set -e
		"test_$name"
	) >"$scratch/log" 2>&1
	result=$?
	(after_each) >>"$scratch/log" 2>&1 || result=1
	if [ $result != 0 ]; then
		echo "not ok $name"
		sed 's/^/# /' "$scratch/log"
	elif [ -f "$scratch/skipped" ]; then
		echo "skip $name: $(cat "$scratch/skipped")"
	else
		echo "ok $name"
	fi
	[ ! -f "$scratch/notes" ] || cat "$scratch/notes"
	rm -rf "$scratch"
done
