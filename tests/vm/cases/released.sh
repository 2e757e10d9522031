# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Programs that were built with a release's headers, or that read its JSON, on today's module and tool.
# once: --icount --smp 1 --board caches --add tests/released

releases='b67f9c2 44afa26'

test_their_binaries_read_the_module() {
	load
	for release in $releases; do
		exits 0 as_user $release-loop
		has "$out" 'flags 0, source module'
		out=$(echo "$out" | awk '{ print "[" $3 "," $5 "]" }')
		holds '.[0] >= 60000 and .[0] < 70000 and (.[1] / .[0] - 1 | fabs) < 0.001'
	done
}

test_their_binaries_are_recorded() {
	load
	for release in $releases; do
		exits 0 pmcyc record -o "$scratch/trace" $release-regions
		exits 0 pmcyc report --json "$scratch/trace"
		holds '.warnings == [] and ([.functions[] | select(.kind == "region") | [.name, .calls]] | sort) ==
			[["prepare", 1], ["sort", 1]]'
	done
}

test_json_has_each_of_their_fields() {
	load
	fields='paths as $path | ($path | map(strings) | join(".")) + " " + (getpath($path) | type)'
	released/documents.sh >"$scratch/today"
	jq -r "$fields" "$scratch/today" | sort -u >"$scratch/fields"
	for release in $releases; do
		jq -r "$fields" released/$release/documents.json | sort -u >"$scratch/promised"
		[ "$(wc -l <"$scratch/promised")" -gt 200 ]
		is "$(grep -vxFf "$scratch/fields" "$scratch/promised")" ''
	done
}
