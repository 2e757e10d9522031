# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# A KVM guest that uses its own PMU, on the readers' CPU.
# boot: --icount=3 --board el2 --cpu max
# once: --icount=3 --board el2 --cpu cortex-a72
# long: --board el2 --cpu max

allow_for_emulator_resets
patch_kernel_with anchor kvm

test_the_mode_is_as_meant() {
	case $BOOT in
	*max*) mode='\] (kvm.*: )VHE mode' ;;
	*) mode='(Hyp|nVHE) mode' ;;
	esac
	dmesg | grep -qE "$mode initialized" || fail "$(dmesg | grep kvm)"
}

test_guest_started_after_loading() {
	load
	start_readers 500
	start guest vmm 1
	start rival rival churn 1
	sleep 1
	finish rival
	finish guest
	finish_readers
	case $BOOT in
	*max*) [ "$(cat $sys/cpu1/repairs)" -gt 0 ] || skip 'it survived, but KVM never closed access' ;;
	esac
}

test_guest_started_before_loading() {
	start guest vmm 1
	load
	start_readers 500
	sleep 0.5
	finish_readers
	finish guest
}

test_switching_off_really_closes() {
	start guest vmm 1
	for _ in 1 2 3 4; do
		load
		can_read 1
		echo 0 >$sys/enable
		cannot_read 1
		echo 1 >$sys/enable
		can_read 1
		rmmod pmcyc
		cannot_read 1
	done
	finish guest
}

# KVM puts back the access of the vCPU's thread after the next task's has been set.
test_rule_holds_just_after_a_guest() {
	load group=0
	start guest vmm 1
	start outsider su user -c 'exec members outsider 1 300'
	sleep 0.5
	finish outsider
	pmcyc allow user
	start member su user -c 'exec reader 1 300'
	start outsider members outsider 1 300
	sleep 0.5
	finish outsider
	finish member
	finish guest
}
