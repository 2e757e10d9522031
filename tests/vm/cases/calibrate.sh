# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# What calibrate chooses, prints and warns of.
# once: --icount --smp 4 --append isolcpus=3

test_skips_isolated_and_forbidden_cpus() {
	load
	exits 0 on_cpu 0,1 pmcyc calibrate --warm-up 0 --json
	holds '[.cpus[].cpu] == [0, 1] and [.skipped[].cpu] == [2, 3]'
	holds '(.skipped[0].reason | contains("affinity")) and .skipped[1].reason == "isolated"'
	exits 0 pmcyc calibrate --warm-up 0
	has "$out" 'Skipped CPU 3: isolated'
	exits 0 on_cpu 0 pmcyc calibrate --warm-up 0 --json --cpus '2, 3'
	holds '[.cpus[].cpu] == [2, 3] and .skipped == []'
	refuses 1 'name the CPUs with --cpus' on_cpu 3 pmcyc calibrate
}

test_refuses_cpus_that_it_cannot_use() {
	refuses 2 'there is no CPU 4' pmcyc calibrate --cpus 0-4
	set_online 2 0
	refuses 1 'CPU 2 is offline' pmcyc calibrate --cpus 2
}

test_table_groups_by_core_type() {
	load
	exits 0 pmcyc calibrate --warm-up 0
	is "$err" ''
	has "$out" 'Timer: 62500000 Hz, step 1 (16.0 ns)'
	is "$(echo "$out" | grep -c 'Core type: ')" 1
	is "$(echo "$out" | awk '$2 == "module" { printf "%d %.4f %.2f,", $1, $3, $4 }')" \
		'0 16.0000 1000.00,1 16.0000 1000.00,2 16.0000 1000.00,'
}

# shellcheck disable=SC2016 # for the inner shell
test_longer_runs_are_tighter() {
	load
	exits 0 sh -c 'for time in 2 0.04s; do pmcyc calibrate --warm-up 0 --cpus 3 --json --duration $time; done'
	holds 'map(.duration_ns) == [2e6, 4e7] and .[1].cpus[0].error_ppm * 10 < .[0].cpus[0].error_ppm'
}

calibrates_with() {
	exits 0 $2 pmcyc calibrate --warm-up 0 --cpus 1 --json --source $1
	holds ".cpus[0] | .source == \"$1\" and (.hz / 1e9 - 1 | fabs) * 1e6 <= ([.error_ppm, $3] | min)"
}

test_every_source_is_within_its_bound() {
	paranoid 2
	calibrates_with perf-syscall '' 20
	calibrates_with perf-syscall as_user 500
	calibrates_with timer as_user 5000
	calibrates_with clock as_user 5000
	refuses 1 'load the module' pmcyc calibrate --source module
}

test_perf_source_is_within_its_bound() {
	needs_user_access
	refuses 1 'kernel.perf_user_access=1' pmcyc calibrate --source perf
	user_access 1
	refuses 1 'kernel.perf_event_paranoid=2' as_user pmcyc calibrate --source perf
	paranoid 2
	calibrates_with perf '' 2
	calibrates_with perf as_user 500
}

# perf stops every counter while it reschedules, so the run has holes.
test_disturbed_run_says_so() {
	load
	start rival taskset -c 1 rival toggle 1
	exits 0 pmcyc calibrate --warm-up 0 --cpus 1 --json --duration 50
	holds '.cpus[0] | .disturbed and (.ratio / 16 - 1 | fabs) * 1e6 <= .error_ppm'
	holds 'any(.warnings[]; .code == "rate-moved" and .cpus == [1] and .fix != "")'
	exits 0 pmcyc calibrate --warm-up 0 --cpus 1 --duration 50
	has "$out" disturbed
	has "$err" 'warning: CPU 1: the run was disturbed'
	finish rival
}

test_selftest() {
	hostname secret-host
	exits 1 pmcyc selftest
	has "$out" 'readable  failed: load the module'
	load cpus=0-1,3
	exits 0 pmcyc selftest --json
	holds '[.cpus[].cpu] == [0, 1] and [.skipped[].cpu] == [3, 2] and all(.cpus[].checks[]; .result == "ok")'
	holds '.cpus[1] | .stops_in_idle == false and (.cost_cycles | .read > 2.9 and .read < 4 and .span < 2 * .clock_gettime)'
	exits 0 as_user pmcyc selftest --cpus 3
	has "$out" 'perf      skipped: this user may not'
	has "$out" "Kernel: $(uname -r)"
	is "$(echo "$out" | grep -c secret-host)" 0
}

test_selftest_fails_on_a_stopped_counter() {
	load access=full
	on_cpu 1 poke write-disable 0x80000000
	exits 1 pmcyc selftest --json --cpus 0-1
	holds '[.cpus[].checks.readable.result] == ["ok", "failed"] and (.cpus[1].checks.readable.why | contains("is stopped"))'
}

test_watch_follows_the_rate() {
	load
	exits 0 pmcyc calibrate --warm-up 0 --cpus 1 --watch --count 3 --interval 0.1 --json
	is "$(echo "$out" | wc -l)" 3
	holds 'all(.[]; (.cpus[0].hz - 1e9 | fabs) < 1e3) and map(.seconds * 10 | round) == [0, 1, 2]'
	pmcyc calibrate --warm-up 0 --cpus 1 --watch --interval 50ms >"$scratch/lines" &
	eventually grep -q ' 1000.000' "$scratch/lines"
	kill $!
	wait $!
}

test_plot_is_written_whole_or_not_at_all() {
	load
	exits 0 pmcyc calibrate --warm-up 0 --plot "$scratch/a.svg"
	is "$(grep -c "class='residuals'" "$scratch/a.svg")" 3
	is "$(tail -n 1 "$scratch/a.svg")" '</svg>'
	mkdir "$scratch/small"
	mount -t tmpfs -o size=8k none "$scratch/small"
	echo old >"$scratch/small/a.svg"
	refuses 1 'No space left' pmcyc calibrate --plot "$scratch/small/a.svg"
	is "$(cat "$scratch"/small/*)" old
	umount "$scratch/small"
}

test_watch_can_be_ended_during_its_warm_up() {
	load
	exits 0 sh -c 'pmcyc calibrate --cpus 1 --watch --warm-up 30min --json & sleep 2; kill $!; wait $!'
	is "$out" ''
}
