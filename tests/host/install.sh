# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Installing, and taking the headers into other builds.

top=$PWD
unset MAKEFLAGS MAKELEVEL

# The working tree as a repository of its own, so that what is not committed is tested too.
repository() {
	mkdir "$scratch/origin"
	tar -c --exclude=./build --exclude=./.git . | tar -x -C "$scratch/origin"
	cd "$scratch/origin" || exit
	git init -q -b main && git add . && git -c user.name=test -c user.email=test@example.org commit -qm test
	cd "$scratch" || exit
	mkdir client
	cp "$top/Documentation/examples/loop.c" client
}

# cmake_client LINES [OPTION...]
cmake_client() {
	printf '%s\n' 'cmake_minimum_required(VERSION 3.14)' 'project(client C)' "$1" 'add_executable(loop loop.c)' \
		'target_link_libraries(loop pmcyc::pmcyc)' >client/CMakeLists.txt
	shift
	cmake -S client -B made "$@" && cmake --build made
	has "$(made/loop)" '10000 rounds'
}

test_tarball_of_a_clone_installs_and_runs_alone() {
	repository
	git clone -q "file://$scratch/origin" clone
	make -C clone dist
	tar -xf clone/build/pmcyc-*.tar.gz
	prefix="$scratch/my tools"
	make -j2 -C pmcyc-*/ install CFLAGS=-O0 KDIR=/none PREFIX="$prefix" DESTDIR="$scratch/stage"
	[ ! -e "$prefix" ]
	mv "stage$prefix" "$prefix"
	mv pmcyc-*/ source
	eval "cc -finstrument-functions client/loop.c $(PKG_CONFIG_PATH=$prefix/share/pkgconfig pkg-config --cflags --libs pmcyc)"
	tar -cf source.tar source && rm -rf source clone origin
	"$prefix/bin/pmcyc" record ./a.out
	has "$("$prefix/bin/pmcyc" report)" time_loop
	[ -f "$prefix/lib/collectd/arm_pmu.so" ]
	cmake_client 'find_package(pmcyc 0.1 REQUIRED)' -DCMAKE_PREFIX_PATH="$prefix"
	eval "cc -o shared $top/tests/host/shared.c $(PKG_CONFIG_PATH=$prefix/share/pkgconfig pkg-config --cflags --libs libpmcyc)"
	has "$(LD_LIBRARY_PATH=$prefix/lib PMCYC_SOURCE=clock ./shared)" ' clock 2'
	printf '%s\n' "add_executable(shared $top/tests/host/shared.c)" 'target_link_libraries(shared pmcyc::shared)' \
		>>client/CMakeLists.txt
	cmake --build made
	has "$(PMCYC_SOURCE=clock made/shared)" ' clock 2'

	tar -xf source.tar
	make -C source uninstall PREFIX="$prefix"
	is "$(find "$prefix" ! -type d -o -name '*pmcyc*')" ''
	exits 0 make -s -j2 -C source CFLAGS=-O0 KDIR=/none HAS_LIBDW= HAS_COLLECTD=
	has "$out" 'Leaving out pmcyc report'
	has "$out" 'Leaving out the collectd plug-in'
	refuses 2 'unknown command' source/build/host/pmcyc report
}

test_fetchcontent_and_meson() {
	repository
	cmake_client "include(FetchContent)
		FetchContent_Declare(pmcyc GIT_REPOSITORY file://$scratch/origin GIT_TAG main)
		FetchContent_MakeAvailable(pmcyc)"
	mkdir client/subprojects
	mv origin client/subprojects/pmcyc
	echo "project('client', 'c')
		executable('loop', 'loop.c', dependencies: dependency('pmcyc', allow_fallback: true))" >client/meson.build
	meson setup --force-fallback-for=pmcyc mesoned client && meson compile -C mesoned
	has "$(mesoned/loop)" '10000 rounds'
}

# On a pretended board whose apt fails, so that nothing is built or loaded.
test_make_run_knows_the_header_packages() {
	printf '#!/bin/sh\nexit 100\n' >"$scratch/apt-get"
	printf '#!/bin/sh\necho "installed,kmod,"; /usr/bin/dpkg-query "$@"\n' >"$scratch/dpkg-query"
	for board in 6.1.21-v8+:raspberrypi-kernel-headers 6.6.31+rpt-rpi-v8:linux-headers-6.6.31+rpt-rpi-v8 \
		6.8.0-1004-raspi:linux-headers-6.8.0-1004-raspi; do
		printf '#!/bin/sh\ncase $1 in -m) echo aarch64 ;; *) echo %s ;; esac\n' "${board%:*}" >"$scratch/uname"
		printf '#!/bin/sh\nexec "$@"\n' >"$scratch/sudo"
		chmod +x "$scratch"/*
		exits 1 env PATH="$scratch:$PATH" KDIR=/none scripts/first-run
		has "$err" "installing with apt-get: ${board#*:}"
		has "$err" 'set KDIR'
	done
}

# pretend NAME SCRIPT
pretend() {
	printf '#!/bin/sh\n%s\n' "$2" >"$scratch/$1"
	chmod +x "$scratch/$1"
}

# No package of Ubuntu's is used: these stand for what 22.04 has.
test_scripts_allow_for_ubuntu_22_04() {
	pretend apt-get 'exit 100'
	pretend sudo 'exec "$@"'
	pretend apt-cache 'case $2 in dh-dkms | collectd-dev) exit 100 ;; esac; echo Version: 1'
	pretend dpkg-query 'for name in kmod gcc g++ libc6-dev pkgconf libjansson-dev libdw-dev libiberty-dev build-essential debhelper git; do
		echo installed,$name,; done'
	exits 100 env PATH="$scratch:$PATH" scripts/need deb
	is "$(echo "$err" | sed -n 's/.*installing with apt-get: //p')" dkms
	pretend uname 'case $1 in -m) echo aarch64 ;; *) echo 6.8.0-40-generic ;; esac'
	touch "$scratch/Makefile"
	echo 'CONFIG_CC_VERSION_TEXT="aarch64-linux-gnu-gcc-99 (Ubuntu 99.3.0) 99.3.0"' >"$scratch/.config"
	exits 1 env PATH="$scratch:$PATH" KDIR="$scratch" scripts/first-run
	has "$err" 'installing with apt-get: gcc-99'
}

test_every_file_has_the_same_version() {
	version=$(build/unit/pmcyc --version | cut -d' ' -f2)
	is "$(grep -lF -e "PACKAGE_VERSION=$version" -e "version: '$version'" -e "pmcyc ($version)" \
		-e "Version: $version" dkms.conf meson.build debian/changelog scripts/install/pmcyc.spec | wc -l)" 4
}
