# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The kernel of "in-tree clang": LTO, kCFI and 64 KiB pages, with and without pseudo-NMIs.
# boot:
# boot: --append irqchip.gicv3_pseudo_nmi=1

allow_for_emulator_resets

test_the_kernel_is_as_meant() {
	has "$(cat /proc/version)" clang
	has "$(grep -m1 KernelPageSize /proc/self/smaps)" ' 64 kB'
	[ -z "$BOOT" ] || has "$(dmesg | grep 'hw perfevents')" 'using NMIs'
}

test_repair_is_on_only_if_it_works() {
	load
	user_access 0
	note "the repair is $(cat $sys/repair)"
	if [ "$(cat $sys/repair)" = on ]; then
		can_read 1
		is "$(repairs)" 1
	else
		cannot_read 1
		rmmod pmcyc
		exits 1 load access=emulate
	fi
}

test_rule_holds_beside_sampling() {
	load group=1000 repair=0
	user_access 1
	start_readers 300
	start outsider members outsider 1 200
	start churn rival churn 1
	start perf env PMCYC_SOURCE=perf clocks hold 1 250
	sleep 5
	for job in perf churn outsider; do
		finish $job
	done
	finish_readers
}

test_clocks_and_the_recorder_work() {
	each_source sh -ec 'clocks reopen; clocks exec true'
	unset PMCYC_SOURCE
	exits 0 pmcyc record -o "$scratch/trace" calls leaves 20000
	exits 0 pmcyc report --json "$scratch/trace"
	holds '.source == "module" and .calls > 20000'
}
