# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc record --function, on a CPU with BTI, signed return addresses and SVE.
# boot: --icount --smp 1 --cpu max,pauth-impdef=on --append randomize_kstack_offset=off

# patched PATTERN COMMAND...: leaves its output in $printed, record's in $said, and the functions by name in $out.
patched() {
	exits 0 pmcyc record -o "$scratch/trace" --function "$@"
	printed=$out said=$err
	exits 0 pmcyc report --json "$scratch/trace"
	report=$out
	out=$(echo "$out" | jq '.functions | map({(.name): .}) | add')
}

# The same, and the output is that of the plain program.
unchanged() {
	pattern=$1
	shift
	exits 0 "$@"
	plain=$out
	patched "$pattern" "$@"
	is "$printed" "$plain"
}

has_path() {
	has "$(pmcyc report --format folded "$scratch/trace" | sed 's/ [0-9]*$/|/; s/^/|/')" "|$1|"
}

is_well_nested() {
	out=$report
	holds '[.warnings[].code] - ["estimated", "no-dwarf"] == [] and all(.functions[]; .unfinished_calls == 0)'
}

test_every_first_instruction() {
	load
	before=$(cat guest/libshapes.so guest/traps | md5sum)
	unchanged '*shape*@libshapes' traps shapes
	holds 'length == 19 and .shape_plain.calls == 8 and .shape_jump.calls == 4 and
		all(del(.shape_plain, .shape_jump)[]; .calls == 2)'
	is_well_nested
	has "$said" 'shape_loop in libshapes.so: a jump leads back'
	has "$said" 'shape_pad_loop in libshapes.so: a jump leads back'
	has "$said" 'shape_caller in libshapes.so: it reads its return address'
	has "$said" 'shape_to_caller in libshapes.so: it reads its return address'
	has "$said" 'shape_exclusive in libshapes.so: its first instruction cannot'
	is "$(cat guest/libshapes.so guest/traps | md5sum)" "$before"
}

test_guarded_pages_stay_guarded() {
	exits $SIGILL traps unguarded
	exits $SIGILL pmcyc record -o "$scratch/trace" --function all_shapes traps unguarded
}

registers_survive() {
	patched touches_nothing --function naps traps registers
	is "$printed" 0
	holds '.touches_nothing.calls == 5200 and .naps.calls == 100'
}

test_every_register_survives() {
	each_source registers_survive
}

test_tail_calls_and_arguments_on_the_stack() {
	load
	unchanged 'f_*' traps tail-calls
	holds '.f_even.calls == 100001 and .f_odd.calls == 100000 and .f_leaf.calls == 1'
	is_well_nested
	out=$report
	holds '.tree as $tree | any($tree[]; .name == "f_leaf" and $tree[.parent].name == "f_many")'
}

test_longjmp_and_coroutines() {
	load
	unchanged 'f_*' traps jumps
	has_path 'f_catcher;f_leaf'
	holds '.f_jumper.calls == 5 and .f_leaf.calls == 5'
	is_well_nested
	unchanged 'f_*' traps coroutines
	holds '.f_yield.calls == 6 and .f_leaf.calls == 5'
}

test_exceptions_cancellation_and_backtraces() {
	load
	for program in unwinds unwinds-clang; do
		unchanged 'app::*' $program
		has "$printed" 'left thread'
		has "$printed" _ZN3app6raisesEv
		has_path 'app::catcher();app::after()'
		holds '.["app::thrower(int)"].calls == 3 and .["void app::guarded<int>(int)"].calls == 3'
	done
}

signals_are_counted() {
	patched 'f_*' traps signals
	holds "map_values(.calls) == $printed"
}

test_signals_with_each_counting_source() {
	each_counting_source signals_are_counted
}

test_threads_forks_and_other_programs() {
	load
	patched f_leaf@traps sh -c 'traps family traps family'
	holds '.f_leaf.calls == 10000'
	exits 0 as_user "pmcyc record -o $scratch/own --function f_leaf traps family"
}

test_all_of_the_c_and_cxx_libraries() {
	load
	unchanged '*' traps family echo spawned
	holds '.f_leaf.calls == 5000 and .pthread_create.calls == 4 and .fork.calls == 1'
	unchanged '*' unwinds
	holds '.__cxa_throw.calls == 3'
}

test_libraries_that_are_loaded_later() {
	load
	unchanged '*later_*' traps later later.so 20
	holds '.later_entry.calls == 20 and .later_hidden.calls == 40'
	has "$said" 'more may be loaded'
	# Through a debug file; and the function that jumps to dlopen() keeps its caller.
	patched later_hidden --function 'f_*' traps later later-stripped.so 1
	holds '.later_hidden.calls == 2'
	has "$said" 'f_open in traps: it reads its return address, or jumps to'
	exits 1 pmcyc record -o "$scratch/trace" --function later_entry traps later later-unseen.so 1
	has "$err" 'later_entry in later-unseen.so: its library was built without start-up files'
}

lengths_agree() {
	truth=$(traps lengths spans)
	patched 'f_*' traps lengths
	# System calls vary by more, and f_parent has 200 of them.
	[ $PMCYC_SOURCE != perf-syscall ] || truth=$(echo "$truth" | jq 'del(.f_parent)')
	holds ". as \$all | $truth | all(to_entries[]; (\$all[.key].median_cycles / .value - 1 | fabs) <= 0.01)"
}

test_cycles_are_within_1_percent_of_a_span() {
	each_counting_source lengths_agree
}

test_with_compiled_in_marks_and_filters() {
	load
	patched 'f_*' traps lengths
	has_path 'f_with_region;region;f_work'
	patched tiny --function parent timed known
	holds '.tiny.calls == 1000 and .parent.calls == 1 and .rare.calls == 1'
	is_well_nested
	patched 'printf@libc' calls signals
	holds '.printf.calls == 1 and .leaf.calls > 0'
	has_path 'main;signals;printf'
	patched 'f_*' --skip f_parent --slower-than 5us traps lengths
	holds 'keys == ["f_long", "f_with_region", "f_work", "region"] and .f_work.calls >= 21 and .f_work.calls < 60'
	exits 0 pmcyc report --json --slowest 3 f_work "$scratch/trace"
	# A time may be short by a tick of the timer, 16 ns.
	holds '.slowest | length == 3 and all(.[]; .cycles >= 1e4 and .ns >= 1e4 - 16)'
}

test_too_many_callers_are_said_to_be_lost() {
	load
	exits 1 pmcyc record -o "$scratch/trace" --function f_leaf traps many-callers
	is "$out" 70000
	has "$err" 'called from over 65,000 places'
}

test_list_and_mistakes() {
	exits 0 pmcyc record --list --function shape_loop --function 'mem*py@libc.so.6' --function f_leaf traps
	out=$(echo "$out" | cut -f 1,3-)
	has "$out" "$(printf 'traps\tf_leaf\n')"
	has "$out" "$(printf 'libshapes.so\tshape_loop\trefused: a jump')"
	has "$out" "$(printf 'libc.so.6\tmemcpy\trefused: it is an ifunc')"
	exits 0 pmcyc record --list --function app::guarded --function _ZN3app5afterEv unwinds
	is "$(echo "$out" | cut -f 3 | sort | xargs)" 'app::after() void app::guarded<int>(int)'
	refuses 1 'the nearest names are long_one' pmcyc record -o "$scratch/trace" --function long_ome timed-plain known
	[ ! -e "$scratch/trace" ]
	exits 1 pmcyc record -o "$scratch/trace" --function f_laef traps shapes
	has "$err" "'f_laef'; the nearest names are f_leaf"
	refuses 1 "no file that is loaded matches 'f_leaf@libnone'" pmcyc record --list --function f_leaf@libnone traps
	refuses 1 'linked statically' pmcyc record --function main traps-static
	refuses 2 'GLOB@LIBRARY' pmcyc record --function @libc traps
	refuses 2 'give that too' pmcyc record --list traps
}
