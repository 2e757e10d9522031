# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Debian's libraries, which are marked for VTune, as they are.
# once: --icount --with libdnnl-dev --with libomp5-14

test_onednn_tasks() {
	load
	exits 0 env OMP_NUM_THREADS=1 pmcyc record -o "$scratch/trace" onednn
	exits 0 pmcyc report --json "$scratch/trace"
	holds '.functions | length == 1 and (.[0] | .name == "eltwise" and .kind == "task" and .calls == 7 and .min_cycles > 256)'
}

test_libomp_frames_and_thread_names() {
	load
	exits 0 env OMP_WAIT_POLICY=passive pmcyc record -o "$scratch/trace" openmp
	exits 0 pmcyc report --json "$scratch/trace"
	holds 'any(.functions[]; .kind == "frame" and (.name | contains("omp$parallel")) and .calls == 5 and .min_cycles > 1e5)'
	holds 'any(.threads[]; .name | startswith("OMP Worker Thread #"))'
}
