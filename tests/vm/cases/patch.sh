# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# pmcyc record --function, on a CPU with BTI, signed return addresses and SVE.
# boot: --icount --smp 1 --with libunwind-dev --cpu max,pauth-impdef=on --append randomize_kstack_offset=off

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
	patched "$@"
	recorded=$out
	shift
	while [ $1 = --function ]; do
		shift 2
	done
	exits 0 "$@"
	plain=$out out=$recorded
	is "$printed" "$plain"
}

has_path() {
	has "$(pmcyc report --format folded "$scratch/trace" | sed 's/ [0-9]*$/|/; s/^/|/')" "|$1|"
}

is_well_nested() {
	out=$report
	holds '[.warnings[].code] - ["estimated", "no-dwarf", "not-recorded"] == [] and all(.functions[]; .unfinished_calls == 0)'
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
	has "$said" 'shape_strips in libshapes.so: it reads its return address'
	has "$said" 'shape_copies in libshapes.so: it reads its return address'
	holds '.not_recorded | length == 7 and all(.[]; .kind == "function")'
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
	# One that has no start-up code, and one in a namespace of its own.
	unchanged '*later_*' traps later later-unseen.so 3
	holds '.later_entry.calls == 3 and .later_hidden.calls == 6'
	unchanged '*later_*' compiled namespace /job/guest/later.so
	holds '.later_entry.calls == 1 and .later_hidden.calls == 2'
}

# misses NAME REASON: both record and report have said so.
misses() {
	has "$(echo "$said" | grep -F "not recorded: $1")" "$2"
	has "$(echo "$report" | jq -r '.not_recorded[] | "\(.name): \(.reason)"' | grep -F "$1")" "$2"
}

test_code_that_the_program_maps_itself_is_named() {
	load
	patched serve --function later_entry compiled mapped /job/guest/later.so
	misses 'later_entry in later.so' 'did not see its file being loaded'
}

test_jump_to_dlopen_through_a_pointer() {
	load
	unchanged load_plugin compiled plugin later.so
	holds '.load_plugin | .calls == 1 and .unfinished_calls == 1'
	misses 'the end of load_plugin in compiled' 'must see the real caller'
}

test_linkers_veneers_are_refused() {
	load
	unchanged '*@compiled' compiled veneer
	holds '.fetch.calls == 1'
	has "$(pmcyc record --list --function '*843419*' compiled)" 'not entered by a call'
	unchanged '*@compiled-lld' compiled-lld veneer
	has "$(pmcyc record --list --function '*843419*' compiled-lld)" 'not entered by a call'
}

test_runtimes_are_refused() {
	exits 0 pmcyc record --list --function '*@compiled' compiled
	is "$(echo "$out" | grep "language's runtime" | cut -f 3 | sort | xargs)" \
		'Builtins_CallFunction Main_main_info camlUpdate__find_12 lj_BC_ADDVV stg_upd_frame_info'
	has "$(echo "$out" | grep Thunk_far)" 'not entered by a call'
}

test_split_and_inlined_functions_are_named() {
	load
	unchanged handle --function doubled compiled copies
	holds '.["handle.part.0"].calls == 15 and .handle.calls == 5 and .doubled.calls == 1'
	misses 'what comes before handle.part.0' 'has split its function'
	misses 'the inlined calls of doubled' 'copied the function into some of its callers'
}

test_rusts_names_and_a_programs_link() {
	load
	ln -s /job/guest/compiled "$scratch/server"
	patched codec::decode@server "$scratch/server" rust
	out=$report
	holds '.functions | map(.name) == ["codec::decode", "codec::decode"]'
	patched codec::decode@server sh -c "$scratch/server rust; true"
	holds '.["codec::decode"].calls == 1'
}

test_other_unwinders_and_a_static_runtime() {
	load
	for program in unwinder-llvm unwinder-static; do
		unchanged 'u_*' $program
		is "$(echo "$printed" | xargs)" 'u_deepest u_middle u_outer cleaned up caught 2 after done'
		has_path 'u_outer;u_after'
		is_well_nested
	done
	# Without the runtime's symbols, the next call shows that the others have ended.
	unchanged 'u_*' unwinder-stripped
	has_path 'u_outer;u_after'
	holds '.u_middle.unfinished_calls == 1 and .u_outer.unfinished_calls == 0'
	unchanged 'u_*' unwinder-libunwind8
	holds '.u_deepest.calls == 1'
}

patched_handlers_are_exact() {
	patched work --function on_alarm fragile-plain storm 200
	holds "{work: .work.calls, handled: .on_alarm.calls} == ($printed | {work, handled})"
}

test_signals_while_threads_start_and_end() {
	each_counting_source patched_handlers_are_exact
}

stack_is_as_the_manual_says() {
	patched work@fragile-plain fragile-plain stack
	note "$PMCYC_SOURCE: $(($(echo "$printed" | jq .answer) - alone)) bytes"
	[ "$(echo "$printed" | jq .answer)" -le $((alone + 2048 + $([ $PMCYC_SOURCE = clock ] && echo 512 || echo 0))) ]
}

test_stack_of_a_mark() {
	alone=$(fragile-plain stack | jq .answer)
	each_source stack_is_as_the_manual_says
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
	holds 'keys == ["f_long", "f_with_region", "f_work", "region"] and .f_work.calls == 2121 and .f_work.kept_calls >= 21 and .f_work.kept_calls < 60'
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
