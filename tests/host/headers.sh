# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2154,SC2086 # the harness sets the variables; lists split on purpose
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
	for header in include/pmcyc.h include/pmcyc/*.h include/pmcyc/*/*.h; do
		echo 'int x;' | aarch64-linux-gnu-gcc -std=c99 $strict -fsyntax-only -include "$header" -x c -
	done
	aarch64-linux-gnu-gcc -std=c99 $strict -fkeep-inline-functions -fno-pie -c -o "$scratch/one.o" tests/host/client.c
	exits 1 sh -c "aarch64-linux-gnu-nm $scratch/one.o | grep -E ' [bBdDC] | sigaction| signal'"
}

# order_of SYMBOL: its barriers, calls and reads up to its first return, in the object $scratch/f.o.
order_of() {
	aarch64-linux-gnu-objdump -d --disassemble="$1" "$scratch/f.o" | sed '/\<ret\>/q' |
		grep -oE '\<(isb|bl|udiv|cntvct|pmccntr)' | xargs
}

# The model shows a barrier that comes late. It cannot show one that is missing after a read.
test_a_span_has_its_barriers() {
	echo 'double f(struct pmcyc_clock *c) { struct pmcyc_mark m = pmcyc_begin(c);
		__asm__ volatile("udiv x9, x9, x9" : : : "x9"); return pmcyc_end(c, m).ns; }' >"$scratch/f.c"
	for compiler in aarch64-linux-gnu-gcc 'clang --target=aarch64-linux-gnu'; do
		$compiler -O2 -DPMCYC_EXTERN -include include/pmcyc.h -c -o "$scratch/f.o" "$scratch/f.c"
		has "$(order_of f)" 'isb udiv isb bl'
		is "$(aarch64-linux-gnu-objdump -d "$scratch/f.o" | grep -A1 udiv | awk '{ print $3 }' | xargs)" 'udiv isb'
		is "$(order_of pmcyc_read_first)" 'isb cntvct pmccntr'
		is "$(order_of pmcyc_read_last)" 'pmccntr cntvct'
	done
}

test_a_file_with_one_span_holds_at_most_16_kb() {
	echo 'void g(void); double f(struct pmcyc_clock *c) { struct pmcyc_mark m = pmcyc_begin(c); g(); return pmcyc_end(c, m).ns; }' |
		aarch64-linux-gnu-gcc -O2 -include include/pmcyc.h -x c -c -o "$scratch/f.o" -
	out=$(aarch64-linux-gnu-size "$scratch/f.o" | awk 'END { print $4 }')
	holds '. > 1000 and . <= 16 * 1024'
}

# A clock in each thread shares nothing, so ThreadSanitizer must find nothing.
test_clocks_in_several_threads_do_not_race() {
	printf '%s\n' '#include <pmcyc.h>' '#include <pthread.h>' \
		'static void *run(void *failed) { struct pmcyc_clock c; if (pmcyc_open(&c, 0)) return failed;' \
		'pmcyc_end(&c, pmcyc_begin(&c)); pmcyc_close(&c); return 0; }' \
		'int main(void) { pthread_t t[4]; void *r = 0; for (int i = 0; i < 4; i++) pthread_create(t + i, 0, run, t);' \
		'for (int i = 0; i < 4 && !r; i++) pthread_join(t[i], &r); return r != 0; }' >"$scratch/threads.c"
	for compiler in gcc clang; do
		$compiler -fsanitize=thread -Iinclude -pthread -o "$scratch/threads" "$scratch/threads.c"
		# Older runtimes of ThreadSanitizer fail where addresses are very random.
		exits 0 setarch -R "$scratch/threads"
	done
}

test_a_read_is_one_instruction() {
	for case in 'read:mrs ret' 'read_ordered:isb mrs ret'; do
		echo "uint64_t f(void) { return pmcyc_${case%:*}(); }" |
			aarch64-linux-gnu-gcc -O2 -include include/pmcyc.h -x c -S -o "$scratch/f.s" -
		is "$(awk '/^\t[a-z]/ { print $1 }' "$scratch/f.s" | xargs)" "${case#*:}"
	done
}
