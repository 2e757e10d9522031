# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# What of pmcyc dpdk needs no DPDK: passing through, refusing, and the terminal.

PATH=$PWD/build/unit:$PATH

# $scratch/app opens a mock of DPDK as a plug-in, with RTLD_LOCAL, and then sleeps for its argument.
make_app() {
	gcc -Itools -shared -fPIC -o "$scratch/mock.so" tests/host/mock-dpdk/library.c
	echo '#include <dlfcn.h>
		#include <stdlib.h>
		#include <unistd.h>
		int main(int argc, char **argv) {
			int status = ((int (*)(void))dlsym(dlopen(MOCK, RTLD_NOW), "run"))();
			return argc > 1 ? usleep(atoi(argv[1])) : status; }' |
		gcc -DMOCK="\"$scratch/mock.so\"" -x c -o "$scratch/app" - -ldl
	cd "$scratch" || return
}

test_dpdk_in_a_plugin_is_measured() {
	make_app
	echo '{"earlier": 1}' >lines
	exits 0 pmcyc dpdk --json -o lines --interval 100 ./app
	is "$out" ''
	out=$(cat lines)
	holds '.[0].earlier == 1 and (.[1].queues[0] | .lcore == 3 and .polls == 1000 and .empty_polls == 500 and .packets == 300000)'
}

test_input_output_signals_and_status_pass_through() {
	make_app
	echo in | exits 7 pmcyc dpdk -- sh -c './app; cat; exit 7'
	is "$(cat out)" in
	exits 9 pmcyc dpdk sh -c 'trap "exit 9" TERM; kill $PPID; while :; do sleep 0.05; done'
	exits 139 pmcyc dpdk sh -c 'kill -SEGV $$'
	refuses 127 'cannot run' pmcyc dpdk ./typo
	refuses 1 'cannot write' pmcyc dpdk --json -o none/lines touch ran
	[ ! -e ran ]
	exits 1 pmcyc dpdk --json -o /dev/full sh -c './app && touch ran'
	[ -e ran ]
}

# is_refused WORDS COMMAND...
is_refused() {
	words=$1
	shift
	exits 1 "$@"
	has "$err" "$words"
	has "$err" 'pmcyc_poll_received('
}

test_what_cannot_be_measured_gets_the_reason_and_the_source() {
	make_app
	is_refused 'has DPDK 20.11.3, and pmcyc works with DPDK 21.11 to' env RELEASE='DPDK 20.11.3' pmcyc dpdk ./app
	is_refused 'has DPDK 99.03.0-rc1' env RELEASE='DPDK 99.03.0-rc1' pmcyc dpdk ./app
	is_refused 'without RTE_ETHDEV_RXTX_CALLBACKS; the application runs on' env NO_CALLBACKS=1 pmcyc dpdk ./app
	is_refused 'no DPDK was seen' pmcyc dpdk true
	echo 'const char *options[] = { "no-shconf", "create-uio-dev" }; int main(void) { return 0; }' | gcc -s -x c -o static -
	is_refused 'has DPDK linked statically' pmcyc dpdk ./static
	# The lines compile, and run.
	{
		echo '#include <pmcyc/poll.h>
			int main(void) { static struct pmcyc_clock clock; static struct pmcyc_poll_loop loop;
			static struct pmcyc_poll_queue queues[1]; int i = 0, count = 5;'
		echo "$err" | grep '^	pmcyc_'
		echo '}'
	} | gcc -I"$OLDPWD/include" -x c -o own -
	has "$(./own)" 'queue 0: 1 polls, 5 packets'
}

test_table_on_a_terminal_leaves_the_cursor_alone() {
	make_app
	exits 0 env TERM=xterm script -qec 'pmcyc dpdk --interval 20ms ./app 300000' /dev/null
	has "$out" "$(printf '\0337\033[H\033[2KAt 0.')"
	has "$out" "$(printf '\0338')"
	has "$out" 'The whole run'
}
