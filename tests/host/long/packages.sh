# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Packages are built and looked into, but not installed. "make test-packages" runs it.

. tests/distribution-flags.sh
unset MAKEFLAGS MAKELEVEL

in_a_copy() {
	tar -c --exclude=./build --exclude=./.git . | tar -x -C "$scratch"
	cd "$scratch" || exit
}

test_rpm_packages_with_fedoras_flags() {
	in_a_copy
	exits 0 make rpm RPMBUILD_FLAGS="--nodeps --with collectd --define 'optflags $fedora_cflags' --define 'build_ldflags $fedora_ldflags' --define '_lib lib64' --define '_libdir /usr/lib64'"
	cd build/rpm/RPMS || return
	is "$(rpm -qp --qf '%{name}\n' ./*/*.rpm | sort | xargs)" 'pmcyc pmcyc-collectd pmcyc-devel pmcyc-dkms pmcyc-libs'
	has "$(rpm -qp --requires ./*/pmcyc-0*.rpm)" libjansson
	has "$(rpm -qp --provides ./*/pmcyc-libs-*.rpm)" libpmcyc.so.0
	out=$(rpm -qp --scripts ./*/*.rpm)
	has "$out" 'dkms install pmcyc/0.2.0'
	has "$out" 'dkms remove pmcyc/0.2.0'
	exits 1 sh -c 'rpm -qp --scripts ./*/*.rpm | grep -E "modprobe|systemctl (enable|start)"'
	for package in ./*/*.rpm; do
		rpm2cpio $package | cpio -id
	done
	for file in lib/pmcyc/libpmcyc-dpdk.so lib64/libpmcyc.so.0 lib64/collectd/arm_pmu.so include/pmcyc/pmcyc.hpp \
		src/pmcyc-0.2.0/dkms.conf src/pmcyc-0.2.0/kmod/Kbuild lib/systemd/system/pmcyc-monitor.service; do
		[ -s usr/$file ] || fail "no $file"
	done
	has "$(cat usr/share/pkgconfig/libpmcyc.pc usr/share/cmake/pmcyc/pmcyc-config.cmake | grep -c /lib64)" 2
	exits 0 usr/bin/pmcyc caches --json
}

test_debian_packages_with_ubuntus_flags_and_without_collectd() {
	in_a_copy
	mkdir source && mv CHANGELOG.md Documentation LICENSES Makefile README.md debian dkms.conf include kmod scripts tests tools source
	exits 0 sh -c 'cd source && DEB_BUILD_OPTIONS=parallel=2 DEB_CFLAGS_SET="$1" DEB_LDFLAGS_SET="$2" dpkg-buildpackage -b --no-sign -Ppkg.pmcyc.nocollectd' \
		- "$ubuntu_cflags" "$ubuntu_ldflags"
	is "$(for package in ./*.deb; do dpkg-deb -f $package Package; done | grep -v dbgsym | sort | xargs)" 'libpmcyc-dev libpmcyc0 pmcyc pmcyc-dkms'
	has "$(dpkg-deb -c pmcyc_*.deb)" lib/systemd/system/pmcyc-monitor.service
	# It is enabled again only where it was before.
	has "$(dpkg-deb -I pmcyc_*.deb postinst)" debian-installed
	exits 1 sh -c 'dpkg-deb -I pmcyc_*.deb postinst | grep "invoke.* start"'
}

test_unit_is_valid_and_hardened() {
	in_a_copy
	exits 0 make -j2 install CFLAGS=-O0 KDIR=/none PREFIX="$scratch/prefix"
	unit=$scratch/prefix/lib/systemd/system/pmcyc-monitor.service
	exits 0 systemd-analyze verify --man=no "$unit"
	is "$out$err" ''
	# In tenths: 2.0 of 10.
	exits 0 systemd-analyze security --offline=true --threshold=20 "$unit"
	is "$(find prefix -name '*.wants')" ''
	rm prefix/bin/pmcyc
	exits 1 systemd-analyze verify --man=no "$unit"
}

test_modules_install_as_yocto_calls_it() {
	kernel=$(tests/vm/kernel 6.1)
	PATH=$kernel/bin:$PATH
	in_a_copy
	exits 0 make modules_install KERNEL_SRC="$kernel/build" CROSS_COMPILE=aarch64-linux-gnu- DEPMOD=echo MODLIB="$scratch/root/lib/modules/x"
	has "$(strings "$(find root/lib/modules/x -name pmcyc.ko)")" vermagic=6.1
	exits 0 make modules_install KDIR="$kernel/build" CROSS_COMPILE=aarch64-linux-gnu- DEPMOD=echo INSTALL_MOD_PATH="$scratch/target"
	has "$(find target -name pmcyc.ko)" target/lib/modules/6.1
}

# Debian 11 has the least versions that Documentation/install.md states.
test_oldest_libraries_build() {
	root=$(scripts/sysroot --suite bullseye libc6-dev libstdc++6 libjansson-dev libdw-dev)
	libraries=$root/usr/lib/aarch64-linux-gnu
	exits 0 make -j2 O="$scratch" CFLAGS='-O0 -Werror' AR=aarch64-linux-gnu-ar JANSSON_CFLAGS= JANSSON_LIBS=-ljansson \
		LIBDW_LIBS='-ldw -lelf -l:libstdc++.so.6' CC="aarch64-linux-gnu-gcc --sysroot=$root -B$libraries -nostdinc -isystem $(aarch64-linux-gnu-gcc -print-file-name=include) -isystem $root/usr/include/aarch64-linux-gnu -isystem $root/usr/include" \
		LDFLAGS="-L$libraries -L$root/lib/aarch64-linux-gnu -Wl,-rpath-link,$libraries:$root/lib/aarch64-linux-gnu" tool library
	exits 0 qemu-aarch64 -L "$root" -E LD_LIBRARY_PATH="$libraries:$root/lib/aarch64-linux-gnu" "$scratch/pmcyc" report --json tests/host/marked/format-3.trace
	holds '.calls > 0'
}
