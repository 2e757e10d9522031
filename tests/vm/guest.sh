# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2034 # variables shared with the harness and the cases
# What the guest's cases have beyond tests/harness.sh.

PATH=$PATH:/job/guest
SIGILL=132
sys=/sys/kernel/pmcyc
cpus=$(seq 0 $(($(grep -c ^processor /proc/cpuinfo) - 1)))

load() {
	insmod pmcyc.ko "$@"
}

no_files_are_left() {
	for left in $sys /dev/pmcyc /dev/pmuctl /sys/module/pmcyc; do
		[ ! -e "$left" ] || fail "$left is left"
	done
}

as_user() {
	su user -c "$*"
}

on_cpu() {
	taskset -c "$@"
}

state_is() {
	read -r state <"$sys/cpu$1/state"
	[ "$state" = "$2" ]
}

in_state() {
	state_is "$@" || fail "CPU $1 is '$state', not '$2'"
}

can_read() {
	for cpu; do
		exits 0 on_cpu "$cpu" poke cycles
	done
}

cannot_read() {
	for cpu; do
		exits $SIGILL on_cpu "$cpu" poke cycles
	done
}

repairs() {
	cat $sys/cpu*/repairs | awk '{ sum += $1 } END { print sum }'
}

set_online() {
	echo "$2" >"/sys/devices/system/cpu/cpu$1/online"
}

set_others_online() {
	for other in $cpus; do
		[ "$other" = 0 ] || set_online "$other" "$1" || return
	done
}

# patch_kernel_with COMMAND...: runs a command that makes the kernel patch its own code, while no other
# CPU runs. In real time, QEMU can miss a patch of code that another CPU runs: see testing.md.
# Under -icount it cannot, so the command is left out, and the tests cause the patches themselves.
patch_kernel_with() {
	case $BOOT in
	*icount*) ;;
	# The isolated CPU is idle anyway, and 6.12 refuses to take it offline.
	*isolcpus*) "$@" ;;
	*) set_others_online 0 && "$@" && set_others_online 1 ;;
	esac || fail "'$*' failed"
}

hooked_tracepoints='ipi_entry irq_handler_entry irq_handler_exit sched_process_exec sched_switch sched_wakeup softirq_entry softirq_exit'

# Switches on, for good, perf's hooks in the scheduler and the tracepoints that the module hooks.
# The tracepoints belong to an instance of the kernel's tracer that records nothing.
hold_hooks() {
	anchor perf || return
	# The model runs one CPU at a time and misses no patch. There, a held tracepoint would only add to each interrupt.
	[ -z "${COUNTS_INSTRUCTIONS-}" ] || return 0
	grep -qw tracefs /proc/filesystems || return 0
	held=/run/tracefs/instances/held
	mkdir /run/tracefs && mount -t tracefs none /run/tracefs && mkdir $held &&
		echo 0 >$held/tracing_on && echo "$hooked_tracepoints" >$held/set_event
}

patch_kernel_with hold_hooks

has_user_access() {
	[ -e /proc/sys/kernel/perf_user_access ]
}

needs_user_access() {
	has_user_access || skip "perf has no user-space read before Linux 5.17"
}

user_access() {
	echo "$1" >/proc/sys/kernel/perf_user_access
}

paranoid() {
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
}

# each_counting_source COMMAND...
each_counting_source() {
	insmod pmcyc.ko
	paranoid 2
	counting='module perf-syscall'
	! has_user_access || { user_access 1 && counting="$counting perf"; }
	for PMCYC_SOURCE in $counting; do
		export PMCYC_SOURCE
		echo "with $PMCYC_SOURCE:"
		"$@"
	done
}

# The cycles by which compilers can make a span differ, where it reads through C code and not a routine.
compilers_share() {
	[ "$PMCYC_SOURCE" = perf-syscall ] && echo 4 || echo 0
}

each_source() {
	each_counting_source "$@"
	for PMCYC_SOURCE in timer clock; do
		echo "with $PMCYC_SOURCE:"
		"$@"
	done
}

# start NAME COMMAND...: runs it in the background, and waits until it is ready.
start() {
	job=$scratch/job-$1
	shift
	printf '\0' >"$job.stop"
	: >"$job.out"
	STOP_FILE=$job.stop "$@" >"$job.out" 2>&1 &
	echo $! >"$job.pid"
	eventually started "$job" $!
}

started() {
	grep -q ready "$1.out" && return
	[ ! -e "/proc/$2/exe" ] || return 1
	grep -q ready "$1.out" && return
	wait "$2"
	fail "$1 ended at once with $?: $(cat "$1.out")"
}

# finish NAME [STATUS]: asks it to stop, checks how it ended, and leaves its last line in $out.
finish() {
	job=$scratch/job-$1 status=0
	printf 1 1<>"$job.stop"
	wait "$(cat "$job.pid")" || status=$?
	rm "$job.pid"
	out=$(tail -n 1 "$job.out")
	[ $status = "${2:-0}" ] || fail "$1 ended with $status, not ${2:-0}: $out"
}

# Prints the ID of the process that writes a trace, or fails. busybox's pidof does not find it.
collector() {
	grep -lsx pmcyc-collector /proc/[0-9]*/comm | cut -d/ -f3 | grep .
}

collector_has_ended() {
	! collector >/dev/null
}

# A bare reader on every CPU, as an ordinary user. The argument is a nap between reads.
start_readers() {
	nap=${1-}
	# Under -icount, one busy CPU starves the others.
	[ "${BOOT#*icount}" = "$BOOT" ] || [ "$cpus" = 0 ] || nap=${nap:-1000}
	for reader in $cpus; do
		start "reader$reader" su user -c "exec reader $reader $nap"
	done
}

# In real time, another counter's overflow can make QEMU zero PMCCNTR: see testing.md.
allow_for_emulator_resets() {
	[ "${BOOT#*icount}" != "$BOOT" ] || export EMULATOR_MAY_RESET=1
}

finish_readers() {
	for reader in $cpus; do
		finish "reader$reader"
	done
}

# in_guest TEXT: runs the shell text in a KVM guest, and leaves what it printed in $out.
# The boot needs --board el2, --with-kernel and QEMU.
in_guest() {
	root=$scratch/root
	mkdir -p "$root/sys" "$root/proc" "$root/tmp" "$root/lib"
	cp pmcyc.ko /usr/bin/pmcyc guest/speeds guest/timed "$root"
	for library in ld-linux-aarch64.so.1 libc.so.6 libm.so.6; do
		cp /lib/$library "$root/lib"
	done
	cp /bin/su "$root/busybox"
	printf '%s\n' '#!/busybox sh' '/busybox --install -s /; export PATH=/ RAMP_MS=1' \
		'mount -t sysfs s /sys; mount -t proc p /proc; mount -t devtmpfs d /dev' \
		'insmod pmcyc.ko; sysctl -qew kernel.perf_user_access=1' \
		"($1) >/tmp/out 2>&1; echo BEGIN; cat /tmp/out; echo END; stty sane; reboot -f" >"$root/init"
	chmod +x "$root/init"
	(cd "$root" && find . | cpio -o -H newc) >"$scratch/initramfs"
	exits 0 qemu-system-aarch64 -M virt,gic-version=3 -accel kvm -cpu host -m 256 -nodefaults -display none \
		-no-reboot -serial "file:$scratch/console" -kernel Image -initrd "$scratch/initramfs" \
		-append 'console=ttyAMA0 quiet loglevel=1 panic=-1 cryptomgr.notests initcall_blacklist=jent_mod_init nokaslr randomize_kstack_offset=off'
	out=$(tr -d '\r' <"$scratch/console" | awk '/^END/ { on = 0 } on; /^BEGIN/ { on = 1 }')
	[ -n "$out" ] || fail "the guest printed: $(cat "$scratch/console")"
}

# Undoes whatever a test left, and fails it if the kernel warned.
after_each() {
	for file in "$scratch"/job-*.pid; do
		[ ! -f "$file" ] || kill -9 "$(cat "$file")" 2>/dev/null
	done
	set_others_online 1
	[ ! -d /sys/module/pmcyc/holders ] || eventually rmmod pmcyc
	! has_user_access || user_access 0
	paranoid 3
	! dmesg -c | grep -A30 -E 'WARNING|BUG|Call trace|blocked for more'
}

# The boot needs DPDK's ring driver and ring mempool.
dpdk_options='--no-huge --no-pci --no-shconf --no-telemetry --log-level 1'
dpdk_loop="dpdk-loop $dpdk_options -m 32 -l 0 --vdev net_ring0 --vdev net_ring1 --"

has_preempt_rt() {
	uname -v | grep -q PREEMPT_RT
}
