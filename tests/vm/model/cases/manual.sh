# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Runs the commands that the README and the manual show. Each test sets up what one page needs.
# With NEW_PAGES set, as by "make manual", the pages go to that folder with their new output.
# boot: --board pi5 --board caches --with librte-net-ring23 --with librte-mempool-ring23 --with redis-tools:redis-check-rdb --with redis-tools:redis-cli --with sqlite3:sqlite3 --add README.md --add Documentation

export COLUMNS=80
hostname emulated-pi5

# On the model, a busy CPU starves the others. So most pages get one CPU.
prepare() {
	load
	set_others_online 0
	cd "$scratch" || return
}

# program NAME FILE: puts a program of the guest into the present folder, under the page's name for it.
program() {
	cp "/job/guest/$2" "$1"
}

# A command runs as an ordinary user, unless it begins with sudo.
run_command() {
	case $1 in
	'sudo '*) sh -c "${1#sudo }" ;;
	*) as_user "$1" ;;
	esac </dev/null >"$scratch/printed" 2>&1 || fail "'$1' failed: $(cat "$scratch/printed")"
	! grep -E "^.{$COLUMNS}." "$scratch/printed" >&2 || fail "'$1' printed those lines, which are too wide"
	cat "$scratch/printed"
}

# Prints the page, with each command's present output in place of the old.
with_new_output() {
	in_block='' in_output=''
	while IFS= read -r line; do
		case $line in
		'```text') in_block=1 ;;
		'```') in_block='' in_output='' ;;
		esac
		if [ -n "$in_block" ] && [ "${line#'$ '}" != "$line" ]; then
			printf '%s\n' "$line"
			run_command "${line#'$ '}"
			in_output=1
		elif [ -z "$in_output" ]; then
			printf '%s\n' "$line"
		fi
	done <"$1"
}

# Each command and the line after it, without the numbers, their units and the blanks that align them.
beginnings() {
	awk '/^\$ / { print; after = 1; next } after { print; after = 0 }' "$1" |
		sed -E 's/~?[0-9][0-9.,]*( ?([nmu]?s|[kMG]|[KM]iB)\>)?//g; s/ +/ /g'
}

run_page() {
	with_new_output "/job/$1" >"$scratch/page"
	if [ -n "${NEW_PAGES-}" ]; then
		cp "$scratch/page" "$NEW_PAGES/$1"
	else
		has "$(cat "$scratch/page")" '$ '
		is "$(beginnings "$scratch/page")" "$(beginnings "/job/$1")"
	fi
}

test_every_page_with_a_command_has_a_test() {
	is "$(grep -l '^\$ ' README.md Documentation/*.md | sort)" "$(sed -n 's/^	run_page //p' manual.sh | sort)"
}

test_readme_and_calibration() {
	load
	cd "$scratch" || return
	program a.out readme
	go_idle
	run_page README.md
	go_idle
	run_page Documentation/calibration.md
}

test_status_and_events() {
	load
	cd "$scratch" || return
	run_page Documentation/status.md
	run_page Documentation/events.md
}

test_module() {
	mkdir "$scratch/kmod"
	cp pmcyc.ko "$scratch/kmod"
	cd "$scratch" || return
	run_page Documentation/module.md
}

test_start() {
	prepare
	program one start-1
	program usual start-2
	run_page Documentation/start.md
}

test_meters() {
	prepare
	program suite example-suite
	run_page Documentation/meters.md
}

test_benchmarks_in_ci() {
	prepare
	# This brings the core to its top speed, which the runs are too short to do.
	pmcyc calibrate >/dev/null
	for _ in 1 2 3 4 5; do
		meters saved 1000 >>old.json
		meters saved 1050 >>new.json
	done
	run_page Documentation/benchmarks-in-ci.md
}

make_a_database() {
	sqlite3 orders.db 'create table orders as select value as id, value % 97 as price from generate_series(1, 2000)'
	chmod a+r orders.db
}

test_profiler() {
	prepare
	make_a_database
	program regions example-regions
	run_page Documentation/profiler.md
}

test_patching() {
	prepare
	make_a_database
	run_page Documentation/patching.md
}

test_causes() {
	prepare
	program service delayed
	run_page Documentation/causes.md
}

test_jitter() {
	prepare
	start burster delayed bursts 48
	run_page Documentation/jitter.md
	finish burster
}

test_dpdk() {
	prepare
	printf '#!/bin/sh\nexec %s shape plain 2 800 >/dev/null\n' "$dpdk_loop" >forwarder
	chmod +x forwarder
	run_page Documentation/dpdk.md
}

test_monitoring() {
	on_cpu 0 timeout 3 sh -c 'while :; do :; done' &
	run_page Documentation/monitoring.md
	wait $! || :
}

# Two clients send quick commands. A third now and then sends one that reads every key.
test_attaching() {
	prepare
	ip link set lo up
	ln -sf redis-check-rdb /usr/bin/redis-server
	redis-server --daemonize yes --save '' --enable-debug-command yes >/dev/null
	eventually redis-cli ping
	redis-cli debug populate 20000
	redis-cli -r -1 -i 0.002 get key:7 >/dev/null &
	clients=$!
	redis-cli -r -1 -i 0.005 incr counter >/dev/null &
	clients="$clients $!"
	redis-cli -r -1 -i 0.4 keys 'key:77*7' >/dev/null &
	clients="$clients $!"
	run_page Documentation/attaching.md
	exits 0 pmcyc record --pid "$(pidof redis-server)" --function processCommand --duration 2
	exits 0 pmcyc report --histogram processCommand --plot latency.svg
	[ -z "${NEW_PAGES-}" ] || cp latency.svg "$NEW_PAGES/Documentation"
	kill $clients
	redis-cli shutdown
}
