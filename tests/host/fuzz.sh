# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A short seeded pass of each fuzzer. make fuzz sets FUZZ_OPTIONS for a long one.

# fuzz NAME SEED...: the seeds are files or folders.
fuzz() {
	name=$1
	shift
	mkdir "$scratch/corpus"
	find "$@" -type f -exec cp --backup=numbered -t "$scratch/corpus" {} +
	exits 0 build/fuzz/$name ${FUZZ_OPTIONS:--seed=1 -runs=8000} -timeout=60 -verbosity=0 -print_final_stats=1 -max_len=8192 \
		-artifact_prefix=build/fuzz/ "$scratch/corpus"
	note "$name: $(echo "$err" | grep -a executed_units)"
	has "$err" executed_units
}

test_cpu_lists_and_event_specifications() {
	printf '[0-3, 8]' >"$scratch/a"
	printf 'cycles:u,{r11,armv8/event=0x8/k}' >"$scratch/b"
	fuzz options "$scratch/a" "$scratch/b"
}

test_event_lists() {
	fuzz lists tests/host/lists
}

test_benchmark_results() {
	fuzz results tests/host/results
}

test_traces() {
	fuzz trace tests/host/marked/format-[13]*.trace
}
