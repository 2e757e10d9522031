# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# On Linux 6.1. Each step builds on the one before.

test_readme_make_run() {
	exits 0 as_user 'git clone -q /srv/pmcyc; cd pmcyc; make run'
	has "$err" 'installing with apt-get: linux-headers-6.1'
	# This guest runs in real time, so the host can disturb the span, which then has a flag.
	has "$out" ', source module'
	is "$(echo "$out" | grep -cE '^ +[01]  module ')" 2
	exits 0 as_user "cd pmcyc; sed -n '/^\`\`\`c/,/^\`\`\`/{//!p}' README.md >../own.c; cc -O2 -Iinclude ../own.c; ./a.out"
	has "$out" 'from module'
	rmmod pmcyc
}

test_make_install_and_uninstall() {
	as_user 'cd pmcyc; sudo --preserve-env=CFLAGS make install'
	modprobe pmcyc
	pmcyc status
	rmmod pmcyc
	as_user 'cd pmcyc; sudo make uninstall'
	is "$(find /usr/local /usr/lib/modules -name '*pmcyc*')" ''
}

test_packages_build_and_install() {
	as_user 'cd pmcyc; make deb'
	mkdir /srv/built
	cp /home/user/pmcyc/build/deb/*.deb /srv/built
	apt-get install -y --no-install-recommends /srv/built/*.deb
	exits 1 grep pmcyc /proc/modules
	modprobe pmcyc
	has "$(modinfo -n pmcyc)" /dkms/
	has "$(as_user pmcyc calibrate)" ' module '
	has "$(as_user 'cc -g -finstrument-functions own.c $(pkg-config --cflags --libs pmcyc); ./a.out')" 'from module'
	as_user 'pmcyc record ./a.out; pmcyc report --wide' | grep -E '^main .* /home/user/own.c:'
	printf '%s\n' 'LoadPlugin arm_pmu' '<Plugin arm_pmu>' 'HardwareEvents "cycles"' '</Plugin>' >"$scratch/conf"
	collectd -T -C "$scratch/conf"
}

test_second_kernel_gets_the_module() {
	mkdir -p /etc/modules-load.d
	echo pmcyc >/etc/modules-load.d/pmcyc.conf
	echo 'options pmcyc cpus=1' >/etc/modprobe.d/pmcyc.conf
	apt-get install -y --no-install-recommends linux-image-6.12-cloud-arm64 linux-headers-6.12-cloud-arm64
	is "$(dkms status pmcyc | grep -c ': installed')" 2
}
