# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The headers as users compile them.

strict='-Iinclude -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Wcast-qual -Werror'

# links COMPILER OPTION...: a program of two units, with no link flag.
links() {
	echo "$*"
	"$@" $strict -DSECOND -c -o "$scratch/second.o" tests/host/client.c
	"$@" $strict -o "$scratch/client" tests/host/client.c -x none "$scratch/second.o"
}

runs() {
	links "$@"
	is "$(PMCYC_SOURCE=clock "$scratch/client")" clock
}

# Unoptimised, they compile soonest.
each_standard() {
	for standard in c99 c11 c++11 c++20; do
		runs "$@" -x "${standard%%[0-9]*}" -std=$standard -O0
	done
}

test_each_standard_with_glibc() {
	each_standard gcc -fno-exceptions
	each_standard clang -fno-exceptions
	runs g++ -x c++ -O2
	runs clang++ -x c++ -O2
}

# musl's folder has no kernel headers, and there is no C++ library for it.
test_each_standard_with_musl() {
	musl=$(uname -m)-linux-musl
	each_standard musl-gcc -fno-exceptions
	each_standard clang -fno-exceptions -nostdlibinc -isystem /usr/include/$musl -static -B/usr/lib/$musl \
		-L/usr/lib/$musl -Wno-unused-command-line-argument
}

test_32_bit_arm_builds() {
	links arm-linux-gnueabihf-gcc -std=c99 -O2 -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64
}

test_c99_and_cxx11_for_arm64() {
	links aarch64-linux-gnu-gcc -std=c99 -O0
	links aarch64-linux-gnu-gcc -std=c11 -O2 -static -flto -mbranch-protection=standard
	links aarch64-linux-gnu-g++ -x c++ -std=c++11 -O2
	links clang --target=aarch64-linux-gnu -std=c99 -O2
	links clang++ --target=aarch64-linux-gnu -x c++ -std=c++11 -O0
}

test_it_runs_under_qemu_user() {
	links aarch64-linux-gnu-gcc -O2 -static
	is "$(qemu-aarch64 "$scratch/client")" timer
}

test_each_header_stands_alone_and_has_no_variable() {
	for header in include/pmcyc.h include/pmcyc/*.h; do
		echo 'int x;' | aarch64-linux-gnu-gcc -std=c99 $strict -fsyntax-only -include "$header" -x c -
	done
	aarch64-linux-gnu-gcc -std=c99 $strict -fkeep-inline-functions -fno-pie -c -o "$scratch/one.o" tests/host/client.c
	exits 1 sh -c "aarch64-linux-gnu-nm $scratch/one.o | grep -E ' [bBdDC] | sigaction| signal'"
}

# No emulator shows a missing barrier, so this reads the code.
test_a_span_has_its_barriers() {
	echo 'double f(struct pmcyc_clock *c) { return pmcyc_end(c, pmcyc_begin(c)).ns; }' |
		aarch64-linux-gnu-gcc -O2 -DPMCYC_IMPLEMENTATION -include include/pmcyc.h -x c -S -o "$scratch/f.s" -
	is "$(sed -n '/^f:/,/ret/p' "$scratch/f.s" | grep -oE 'isb|blr x17' | xargs)" 'blr x17 isb blr x17'
	for case in 'module0:isb cntvct pmccntr' 'module1:isb pmccntr cntvct' 'module2:isb pmccntr' \
		'timer0:isb cntvct' 'timer1:isb cntvct' 'perf0:isb cntvct' 'perf1:isb' 'perf2:isb'; do
		is "$(sed -En "/^.Lpmcyc_${case%:*}_[0-9]+:/,/^(ret|br)/p" "$scratch/f.s" | grep -oE 'isb|pmccntr|cntvct' |
			xargs)" "${case#*:}"
	done
}

test_a_read_is_one_instruction() {
	for case in 'read:mrs ret' 'read_ordered:isb mrs ret'; do
		echo "uint64_t f(void) { return pmcyc_${case%:*}(); }" |
			aarch64-linux-gnu-gcc -O2 -include include/pmcyc.h -x c -S -o "$scratch/f.s" -
		is "$(awk '/^\t[a-z]/ { print $1 }' "$scratch/f.s" | xargs)" "${case#*:}"
	done
}
