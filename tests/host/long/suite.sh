# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Writing benchmarks: suite.h, PMCYC_KEEP and PMCYC_HIDE, and the C++ headers.

PATH=$PWD/build/unit:$PATH
strict='-Iinclude -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Wcast-qual -Werror'

test_keep_and_hide_take_any_type_and_add_nothing() {
	for compiler in aarch64-linux-gnu-gcc 'aarch64-linux-gnu-g++ -x c++' 'clang --target=aarch64-linux-gnu' \
		'clang++ -x c++ --target=aarch64-linux-gnu'; do
		$compiler $strict -march=armv8.2-a+sve -O0 -S -o "$scratch/keep.s" tests/host/keep.c
		$compiler $strict -march=armv8.2-a+sve -O2 -S -o "$scratch/keep.s" tests/host/keep.c
		# The move is the function's own copy.
		is "$(sed -n '/^subtracts_/,/^\tret/p' "$scratch/keep.s" | awk '/^\t[a-z]/ { sub(/^f/, "", $1); print $1 }' |
			xargs -n 3 | uniq -c | xargs)" '7 mov sub ret'
	done
	for compiler in 'gcc -std=c99' 'clang++ -x c++ -std=c++11'; do
		$compiler $strict -O2 -o "$scratch/keep" tests/host/keep.c
		exits 0 "$scratch/keep"
	done
}

test_suite_lists_filters_and_sweeps() {
	printf '#include <pmcyc/suite.h>\nstatic void late(struct pmcyc_bench *, size_t) {}
		PMCYC_BENCHMARK_SWEEP(late, 0, 5, 2);\n' >"$scratch/z.cpp"
	g++ $strict -DPMCYC_EXTERN -c -o "$scratch/z.o" "$scratch/z.cpp" -fmacro-prefix-map="$scratch"=z
	gcc -std=c99 $strict -o "$scratch/suite" "$scratch/z.o" Documentation/examples/suite.c
	cd "$scratch" || return
	is "$(./suite --list | xargs)" 'mix_latency mix_throughput checksum_warm/64 checksum_warm/2048 checksum_warm/65536 checksum_cold late/0 late/1 late/2 late/4 late/5'
	is "$(./suite --list --filter '*/64' --filter cold | xargs)" 'checksum_warm/64 checksum_cold'
	refuses 2 'no benchmark matches' ./suite --filter nothing
	exits 2 ./suite --jsno
	exits 1 ./suite --filter late/5 --filter warm/64 --json
	holds '[.benchmarks[] | [.name, .cycles_per_byte.median > 0]] == [["checksum_warm/64", true], ["late/5", false]]'
	has "$err" 'late/5: no result'
}

test_cxx_headers_build() {
	g++ -std=c++11 $strict -o "$scratch/lambdas" Documentation/examples/lambdas.cpp
	has "$("$scratch/lambdas")" 'binary search against scan: they differ at level 0.01; -'
	for compiler in 'g++ -std=c++20' 'clang++ -std=c++11'; do
		$compiler $strict -fno-exceptions -fsyntax-only Documentation/examples/lambdas.cpp
		$compiler $strict -fsyntax-only -idirafter "$(scripts/sysroot libbenchmark-dev)/usr/include" tests/vm/programs/cxx/google.cpp
	done
}

# Its commands, in a repository whose last commit does the work eight times.
test_page_leads_to_a_failing_job() {
	export CPATH="$PWD/include"
	awk -v to="$scratch" '/^```$/ { file = "" } file { print >file } /^```c$/ { file = to "/" (++c == 1 ? "checksum.c" : "bench.c") }
		/^```sh$/ { file = to "/" ++n ".sh" }' Documentation/benchmarks-in-ci.md
	cd "$scratch" || return
	exits 0 sh -e 1.sh
	has "$out" 'sum/1024  '
	git init -q -b main . && git add checksum.c bench.c
	git -c user.name=test -c user.email=test@localhost commit -qm old
	git clone -q . change && cd change || return
	sed -i 's/i < size/i < 8 * size/; s/data\[i\]/data[i * i % size]/' checksum.c
	exits 1 sh -e ../2.sh
	has "$(cat summary.md)" '**slower by over 2%**'
	xmllint --noout plot.svg
}
