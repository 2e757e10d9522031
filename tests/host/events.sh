# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Event lists, and monitor's options and Prometheus text.

PATH=$PWD/build/unit:$PATH
lists=tests/host/lists

# lists PATH EXPECTED: its names and codes.
lists() {
	exits 0 pmcyc events --json --event-list "$1"
	is "$(echo "$out" | jq -r '[.events[] | "\(.name)=\(.code)"] | unique | join(" ")')" "$2"
}

test_each_format() {
	lists $lists/arm.json 'CPU_CYCLES=17 r00c0=192'
	lists $lists/telemetry.json STALL_ON_TEA=16389
	lists $lists/kernel/acme/one/core.json 'CPU_CYCLES=17 TURN_LEFT=64'
	lists $lists/kernel/acme/one/ 'CPU_CYCLES=17 TURN_LEFT=64'
	holds '[.events[:2][].description] == ["Its own words", "A shared event"]'
}

test_search_by_name_description_and_code() {
	for word in turn_LEFT 'shared event' r40 0X0040; do
		exits 0 pmcyc events "$word" --event-list $lists/kernel/acme/one --json
		holds '.events[0].name == "TURN_LEFT"'
	done
	refuses 1 'nearest are TURN_LEFT' pmcyc events turn_lift --event-list $lists/kernel/acme/one
	refuses 1 '0x99 if it is hexadecimal, or 0x63' pmcyc events 99 --event-list $lists/arm.json
}

test_as_editors_save_them() {
	cp -r $lists/kernel "$scratch"
	find "$scratch/kernel" -type f -exec sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' {} +
	XDG_CACHE_HOME=$scratch/cache pmcyc events import "$scratch/kernel"
	lists "$scratch/cache/pmu-events/kernel-one.json" 'CPU_CYCLES=17 TURN_LEFT=64'
}

test_list_of_an_interconnect_is_skipped_by_name() {
	mkdir "$scratch/pmu"
	cp $lists/telemetry.json "$scratch/pmu"
	echo '{"product_configuration": {"product_name": "Mesh"}, "events": {"RATE": {"title": "No code"}}}' >"$scratch/pmu/mesh.json"
	exits 0 env XDG_CACHE_HOME="$scratch" pmcyc events import "$scratch/pmu"
	has "$err" "mesh.json: it is not a core's list"
	is "$(ls "$scratch/pmu-events")" telemetry.json
	refuses 1 "not a core's list" pmcyc events --event-list "$scratch/pmu/mesh.json"
}

test_import_loses_nothing() {
	export HOME="$scratch/home" XDG_CACHE_HOME=''
	mkdir "$scratch/other"
	cp $lists/telemetry.json "$scratch/other/arm.json"
	for path in $lists/arm.json $lists/arm.json "$scratch/other" $lists/kernel/acme/two; do
		exits 0 pmcyc events import "$path"
	done
	has "$out" '1 events for Cortex-A72'
	is "$(cd "$HOME/.cache/pmu-events" && echo *)" 'arm-2.json arm.json kernel-two.json'
	cmp $lists/arm.json "$HOME/.cache/pmu-events/arm.json"
	cp $lists/kernel/acme/two/core.json "$scratch"
	refuses 1 'which core it is for' pmcyc events import "$scratch/core.json"
}

# rejects TEXT WORDS
rejects() {
	printf '%s' "$1" >"$scratch/bad.json"
	refuses 1 "$2" pmcyc events --event-list "$scratch/bad.json"
	has "$err" "$scratch/bad.json: "
}

test_bad_lists_name_the_file_and_the_place() {
	rejects "$(head -c 90 $lists/arm.json)" 'line 4, column'
	rejects "$(printf '%5000s' '' | tr ' ' '[')" 'maximum parsing depth'
	rejects '{"Header": {}, "Events": []}' x86
	rejects '[{"EventName": "A", "EventCode": "0x3c", "UMask": "0x1"}]' x86
	rejects '[{"EventName": "A", "EventCode": "1"}, {"EventName": "B", "EventCode": "0x10000"}]' 'entry 2 (B)'
	rejects '[{"ArchStdEvent": "TURN_LEFT"}]' 'ArchStdEvent TURN_LEFT'
	rejects '{"pmcyc_format": 2, "events": []}' 'newer pmcyc'
	rejects '{}' 'not an event list'
	refuses 1 '16 MiB' pmcyc events --event-list /dev/zero
	refuses 1 'No such file' pmcyc events import "$scratch/none"
	mkdir "$scratch/tree"
	printf '#\n0x41,v1,../up,core\n' >"$scratch/tree/mapfile.csv"
	refuses 1 'mapfile.csv: line 2' pmcyc events import "$scratch/tree"
	mkdir "$scratch/loop"
	ln -s . "$scratch/loop/again"
	refuses 1 '6 folders deep' pmcyc events import "$scratch/loop"
}

test_every_list_in_the_kernel() {
	tree=$(scripts/linux-source 'tools/perf/pmu-events/arch/arm64')/tools/perf/pmu-events/arch/arm64
	exits 0 env XDG_CACHE_HOME="$scratch" pmcyc events import "$tree" --json
	holds "(.imported | length) == $(grep ^0x "$tree/mapfile.csv" | cut -d, -f3 | sort -u | wc -l) and
		all(.imported[]; .events >= 20)"
	for folder in "$tree"/*/*/; do
		exits 0 pmcyc events --event-list "$folder"
	done
}

test_published_lists() {
	[ -d ../shared/data/events ] || skip 'the published lists are not beside the checkout'
	for pair in arm-cortex-a53:59 arm-neoverse-n1:110 telemetry-neoverse-n1:110; do
		exits 0 pmcyc events --json --event-list "../shared/data/events/${pair%:*}.json"
		holds "(.events | unique_by(.name) | length) == ${pair#*:}"
	done
	refuses 1 x86 pmcyc events --event-list ../shared/data/events/intel-jaketown-core.json
}

test_monitor_refuses_bad_usage() {
	refuses 2 'in two groups' pmcyc monitor --cpus 0 --group 0
	refuses 2 'there is no CPU 8000' pmcyc monitor --group 0,8000
	refuses 2 'at character 3: groups do not nest' pmcyc monitor -e '{a{b}}'
	refuses 2 'no other term' pmcyc monitor -e 'cpu/event=1,umask=2/'
	refuses 2 'above 0' pmcyc monitor --interval 0
	refuses 1 'nearest are cycles' pmcyc monitor -e cycls --cpus 0
}

test_promtool_accepts_the_guests_text() {
	printf '%s' '[{"EventName": "a\"\\é", "EventCode": "0x11"}]' >"$scratch/list.json"
	tests/vm/run --icount --add "$scratch/list.json" "pmcyc monitor --event-list list.json -e 'a\"\\é,r8' \
		--format prometheus --output a.prom --count 2 --interval 10ms && cat a.prom*" >"$scratch/text"
	"$(scripts/sysroot --native --bare prometheus)/usr/bin/promtool" check metrics <"$scratch/text"
	is "$(grep -cF 'pmcyc_events_total{cpus="1",event="a\"\\é",writer="a.prom"} ' "$scratch/text")" 1
}
