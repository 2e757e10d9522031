# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The cold code once in a program, and libpmcyc.so.

strict='-Iinclude -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Wcast-qual -Werror'
export LD_LIBRARY_PATH="$PWD/build/host"

# The file that has the code may be in C or in C++.
test_cold_code_once_in_a_program() {
	printf '#define PMCYC_IMPLEMENTATION\n#include <pmcyc/bench.h>\n#include <pmcyc/poll.h>\n' >"$scratch/once.c"
	gcc $strict -std=c99 -O2 -DPMCYC_EXTERN -c -o "$scratch/first.o" tests/host/client.c
	gcc $strict -std=c99 -O0 -DPMCYC_EXTERN -DSECOND -c -o "$scratch/second.o" tests/host/client.c
	has "$(nm "$scratch/first.o")" 'U pmcyc_open'
	has "$(nm "$scratch/second.o")" 'U pmcyc_finish_'
	for compiler in 'gcc -std=c99' 'clang++ -x c++ -std=c++11'; do
		$compiler $strict -O0 -c -o "$scratch/once.o" "$scratch/once.c"
		gcc -o "$scratch/client" "$scratch/first.o" "$scratch/second.o" "$scratch/once.o"
		is "$(PMCYC_SOURCE=clock "$scratch/client")" clock
	done
	# Two libraries in one program may have different versions of it.
	gcc $strict -O0 -fPIC -shared -o "$scratch/own.so" "$scratch/once.c"
	is "$(nm -D --defined-only "$scratch/own.so" | grep -c pmcyc)" 0
}

test_library_exports_each_public_function_and_no_other() {
	# A long declaration has its name on the second line.
	sed -En '/^PMCYC_(HOT|API)_/ { /\(/!N; p }' include/pmcyc/*.h | grep -oE 'pmcyc_\w+\(' |
		tr -d '(' | sort >"$scratch/declared"
	[ "$(wc -l <"$scratch/declared")" -gt 70 ]
	nm -D --defined-only build/host/libpmcyc.so | awk '$2 != "A" { print $3 }' >"$scratch/exported"
	sed -n 's/@@PMCYC_0\.[12]$//p' "$scratch/exported" | sort | diff "$scratch/declared" -
	is "$(wc -l <"$scratch/exported")" "$(wc -l <"$scratch/declared")"
	has "$(readelf -d build/host/libpmcyc.so)" 'soname: [libpmcyc.so.0]'
}

test_c_and_cxx_call_the_library() {
	for compiler in 'gcc -std=c99' 'g++ -x c++'; do
		$compiler $strict -o "$scratch/shared" tests/host/shared.c -x none -Lbuild/host -lpmcyc
		is "$(PMCYC_SOURCE=clock "$scratch/shared")" "$(build/unit/pmcyc --version | cut -d' ' -f2) clock 2"
	done
}

# The work took time, beyond an empty span, and the benchmark has a result too.
example_has_figures() {
	has "$out" 'source clock'
	out=$(echo "$out" | awk '/source/ { print $2 } /^as a benchmark/ { print $4 }' | jq -s .)
	holds 'length == 2 and all(. > 0)'
}

test_python_example() {
	exits 0 env PMCYC_SOURCE=clock python3 Documentation/examples/span.py
	example_has_figures
	exits 1 env PMCYC_SOURCE=none python3 Documentation/examples/span.py
	has "$err" 'Invalid argument'
}

test_rust_example() {
	rustc -O -D warnings -L build/host -o "$scratch/span" Documentation/examples/span.rs
	exits 0 env PMCYC_SOURCE=clock "$scratch/span"
	example_has_figures
}
