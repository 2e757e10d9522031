# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2086 # the harness sets the variables; lists split on purpose
# On Linux 6.12, which was installed after pmcyc.

test_module_loads_at_boot_with_its_options() {
	has "$(uname -r)" 6.12.
	/etc/init.d/kmod start
	is "$(cat /sys/kernel/pmcyc/cpu*/state | xargs)" 'excluded on'
	has "$(as_user taskset -c 1 ./a.out)" 'from module'
	rmmod pmcyc
}

# Enrolling a key takes UEFI, which this guest lacks.
test_signing_steps() {
	has "$(modinfo -F signer pmcyc)" DKMS
	as_user "cd pmcyc; sed -n '/^openssl req/,/sign-file/p' Documentation/install.md | grep -v mokutil | sh -e"
	is "$(modinfo -F signer /home/user/pmcyc/kmod/pmcyc.ko)" pmcyc
	echo 1 >/sys/module/module/parameters/sig_enforce
	exits 1 modprobe pmcyc
	has "$err" 'Key was rejected by service'
	has "$(pmcyc status)" signature-refused
}

test_purge_leaves_nothing() {
	rm /etc/modules-load.d/pmcyc.conf /etc/modprobe.d/pmcyc.conf
	apt-get purge -y pmcyc pmcyc-dkms libpmcyc0 libpmcyc-dev pmcyc-collectd
	is "$(find / -xdev \( -path /srv -o -path /home \) -prune -o \( -name '*pmcyc*' -o -name 'arm_pmu.so' \) -print)" ''
	is "$(dkms status)" ''
	exits 1 grep -l pmcyc /lib/modules/*/modules.dep
}
