# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2034 # the variables are run's
# What --board can add to QEMU's virt machine. Each feature has up to two parts:
# machine_NAME changes QEMU's options, and tree_NAME the device tree in $dtb.

board_features='caches, el2, model, retention, power-down, smt, two-pmus, undescribed-pmu, trapped-timer, wrong-cntfrq, pi5, server, phone'

put() {
	fdtput -p -t "$1" "$dtb" "${@:2}"
}

# For KVM. The CPU "max" has VHE, and the Cortex cores do not.
machine_el2() {
	machine+=,virtualization=on
}

# Two hardware threads in each core.
machine_smt() {
	qemu+=(-smp threads=2)
}

# Cores that change speed and stop counting in idle: see Documentation/model.md.
machine_model() {
	local setting name
	PATH=$("$top/tests/vm/model/qemu"):$PATH
	qemu+=(-icount 'shift=2,sleep=off')
	for setting in "${model_settings[@]}"; do
		name=${setting%%=*}
		export "SILICON_${name^^}=${setting#*=}"
	done
}

# pipeline_board NAME: prints the options of run that one of the three boards stands for, or
# nothing for any other feature. They are shaped after published figures: see Documentation/model.md.
pipeline_board() {
	local pipeline='--model divide=20 --model wfe=1 --model read=7 --model read_jitter=12 --model barrier=30,10'
	case $1 in
	pi5) echo "$pipeline --model mhz=1500-2400 --model stall=20 --cpu-option cntfrq=50000000" ;;
	server) echo "$pipeline --model mhz=2600-2600 --model stall=10 --model timer_step=20 --cpu-option cntfrq=1000000000" ;;
	phone) echo "$pipeline --model mhz=400-1800 --model stall=40 --cpu-option cntfrq=2000000" ;;
	esac
}

# is_model_setting NAME=VALUE. Below 250 MHz, QEMU would run past its own timers.
is_model_setting() {
	local n='[1-9][0-9]*' mhz='(2[5-9][0-9]|[3-9][0-9]{2}|[1-9][0-9]{3})'
	[[ $1 =~ ^(mhz=$mhz-$mhz(,$mhz-$mhz)*|(period|steps)=$n|stall=[0-9]+|read=[0-9]+(,[0-9]+)*)$ ||
		$1 =~ ^(wander=$n,$n|throttle=$mhz,$n(,$n)?)$ ||
		$1 =~ ^((divide|read_jitter|timer_step)=$n|barrier=$n(,$n)?|wfe=1|firmware=$n,$n)$ ]]
}

add_idle_state() {
	local state=/cpus/idle-states/sleep latency cpu
	put s /cpus/idle-states entry-method psci
	put s $state compatible arm,idle-state
	put x $state arm,psci-suspend-param "$1"
	put x $state phandle 9000
	for latency in entry-latency-us exit-latency-us min-residency-us; do
		put u $state $latency 10
	done
	for ((cpu = 0; cpu < smp; cpu++)); do
		put x /cpus/cpu@$cpu cpu-idle-states 9000
	done
}

machine_retention() {
	gic=2
}

tree_retention() {
	add_idle_state 1
}

# Idle that loses the PMU's state, and "deep" suspend: the shim boots first.
machine_power-down() {
	gic=2
	machine_el2
	aarch64-linux-gnu-gcc -nostdlib -static -Wl,-Ttext=0,--build-id=none,-e,0 -o "$work/shim" \
		"$top/tests/vm/psci-shim.S"
	aarch64-linux-gnu-objcopy -O binary --pad-to 0x200000 "$work/shim" "$work/Image"
	cat "$image" >>"$work/Image"
	image=$work/Image
}

tree_power-down() {
	add_idle_state 10000
	put u /reserved-memory '#address-cells' 2
	put u /reserved-memory '#size-cells' 2
	put x /reserved-memory ranges
	put x /reserved-memory/shim@40200000 reg 0 40200000 0 200000
	put x /reserved-memory/shim@40200000 no-map
}

# As on big.LITTLE: each half of the CPUs has a PMU. They count, but cannot sample.
tree_two-pmus() {
	local half cpu cores=(a53 a72) interrupts affinity
	fdtput -r "$dtb" /pmu
	for half in 0 1; do
		interrupts=() affinity=()
		for ((cpu = half * smp / 2; cpu < (half + 1) * smp / 2; cpu++)); do
			interrupts+=(0 $((200 + cpu)) 4)
			affinity+=("$(fdtget "$dtb" /cpus/cpu@$cpu phandle)")
		done
		put s /pmu$half compatible "arm,cortex-${cores[half]}-pmu"
		put u /pmu$half interrupts "${interrupts[@]}"
		put u /pmu$half interrupt-affinity "${affinity[@]}"
	done
}

# QEMU's own tree gives no sizes.
tree_caches() {
	local cpu side
	describe_cache /cpus/l2 cache 1048576 1024
	put s /cpus/l2 compatible cache
	put u /cpus/l2 cache-level 2
	put u /cpus/l2 cache-unified
	put x /cpus/l2 phandle 9001
	for ((cpu = 0; cpu < smp; cpu++)); do
		for side in d i; do
			describe_cache /cpus/cpu@$cpu $side-cache 32768 256
		done
		put x /cpus/cpu@$cpu next-level-cache 9001
	done
}

describe_cache() {
	put u "$1" "$2-size" "$3"
	put u "$1" "$2-line-size" 64
	put u "$1" "$2-sets" "$4"
}

tree_undescribed-pmu() {
	fdtput -r "$dtb" /pmu
}

tree_trapped-timer() {
	put x /timer hisilicon,erratum-161010101
}

# The kernel takes the timer for 50 MHz, whatever CNTFRQ says.
tree_wrong-cntfrq() {
	put u /timer clock-frequency 50000000
}
