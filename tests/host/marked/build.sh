# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# For the cases that record: building the programs here, and reading their traces.

PATH=$PWD/build/unit:$PATH
marked=$PWD/tests/host/marked
include=$PWD/include

# build SOURCE OUTPUT [OPTION...]: and goes to the scratch folder.
build() {
	cd "$scratch" || exit
	source=$marked/$1 output=$2
	shift 2
	${COMPILER:-gcc} -D_GNU_SOURCE -I"$include" -g -finstrument-functions -pthread "$source" -o "$output" "$@"
}

# profile COMMAND...: leaves the report in $out, and what the command printed in $printed.
profile() {
	exits 0 pmcyc record "$@"
	printed=$out
	exits 0 pmcyc report --json
}

# calls NAME COUNT...
calls() {
	while [ $# -gt 0 ]; do
		holds "[.functions[] | select(.name == \"$1\").calls] | add == $2"
		shift 2
	done
}

# The names on each call path, with "/" between, and its calls.
paths_are() {
	is "$(echo "$out" | jq -r '.tree as $t | def path: (if .parent then ($t[.parent] | path) + "/" else "" end) + .name;
		[$t[] | select(.calls > 0) | "\(path)=\(.calls)"] | sort | join(" ")')" "$1"
}

warns() {
	holds "[.warnings[].code] - [\"estimated\"] | join(\" \") == \"$1\""
}
