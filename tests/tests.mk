# SPDX-License-Identifier: MIT
# What the tests build, and the targets that run them.

.PHONY: test test-distributions test-native test-packages test-forwarders test-patching test-viewers test-newer test-model test-mutations test-install test-kernels test-in-tree soak bench manual lint guest guest-files unit unit-files peer-flags \
	fuzz fuzzers fuzz-files

TEST_FLAGS := -std=gnu11 -D_GNU_SOURCE -pthread -Iinclude -Itools -Wall -Wextra -Werror -O2 -g
QUIET_MAKE = $(MAKE) --no-print-directory -s -j$$(nproc)

# The guest's programs.
GUEST_SOURCES := $(wildcard tests/vm/programs/*.c)
GUEST_NEEDS := $(HEADERS) tests/vm/programs/support.h tests/tests.mk
GUEST_CLANG := clang --target=aarch64-linux-gnu
DPDK = $$(scripts/sysroot --bare libdpdk-dev libbsd-dev libmd-dev)
DPDK_FLAGS = -isystem $(DPDK)/usr/include/dpdk -isystem $(DPDK)/usr/include/aarch64-linux-gnu/dpdk \
	-idirafter $(DPDK)/usr/include -idirafter $(DPDK)/usr/include/aarch64-linux-gnu \
	-include rte_config.h

DPDK_LIBS = $(foreach ring,net mempool,$(call from_debian,librte-$(ring)-ring23)) -Wl,--no-as-needed \
	$(patsubst %,-l:librte_%.so.23,eal ethdev mbuf mempool net_ring mempool_ring)
COLLECTD = $(foreach folder,. collectd,-idirafter \
	$$(scripts/sysroot --bare collectd-dev)/usr/include/$(folder))
EXAMPLES := $(wildcard Documentation/examples/*.c)

LIBRARY_BUILDS := gcc-O0 gcc-Og gcc-O1 gcc-Os gcc-O2 g++-O0 g++-O3-flto clang-O0 clang-O2 clang++-O0

RELEASES := b67f9c2 44afa26

PATCHED := service-static traps traps-static libshapes.so unwinds unwinds-clang later.so later-unseen.so later-stripped.so timed-plain \
	delayed-marked fragile-plain compiled compiled-lld $(addprefix unwinder-,static stripped llvm libunwind8)

GUEST_FILES := $(GUEST_SOURCES:tests/vm/programs/%.c=build/guest/%) \
	$(EXAMPLES:Documentation/examples/%.c=build/guest/example-%) \
	$(addprefix build/guest/,reader-dpdk reader-builtin spans-clang suite-arm suite-thumb calls hazards hot fragile readme start-1 start-2 guarded.so $(RELEASES:%=%-loop) $(RELEASES:%=%-regions)) \
	$(addprefix build/guest/cxx-,costs google) $(LIBRARY_BUILDS:%=build/guest/library-%.so) $(PATCHED:%=build/guest/%)

# WITHOUT_PEERS=1 leaves out what needs Debian 12's DPDK, oneDNN, OpenMP, Google Benchmark or collectd.
NEED_PEERS := $(addprefix build/guest/,dpdk-loop example-dpdk-poll reader-dpdk onednn openmp cxx-google)

guest-files: $(filter-out $(if $(WITHOUT_PEERS),$(NEED_PEERS)),$(GUEST_FILES))

STRIP := -s

build/guest/%: tests/vm/programs/%.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) $(STRIP) -o $@ $< $(EXTRA) -lm

build/guest/cxx-%: tests/vm/programs/cxx/%.cpp $(GUEST_NEEDS)
	aarch64-linux-gnu-g++ $(filter-out -std=% -g,$(TEST_FLAGS)) -s -o $@ $< $(EXTRA)

build/guest/cxx-google: EXTRA = $(call from_debian,libbenchmark-dev) -lbenchmark
build/guest/example-suite: EXTRA = -DEVICTION_BYTES=65536
build/guest/example-dpdk-poll build/guest/dpdk-loop: EXTRA = $(DPDK_FLAGS) $(DPDK_LIBS)

build/guest/example-%: Documentation/examples/%.c $(GUEST_NEEDS)
	@mkdir -p $(@D)
	$(CROSS_CC) $(TEST_FLAGS) $(STRIP) -o $@ $< $(EXTRA)

build/guest/readme: README.md $(GUEST_NEEDS)
	sed -n '/^```c/,/^```/{//!p}' $< | $(CROSS_CC) -O2 -Iinclude -s -x c -o $@ -

# The first and the second program of the page.
build/guest/start-%: Documentation/start.md $(GUEST_NEEDS)
	awk '/^```$$/ { on = 0 } on; /^```c/ { on = ++n == $* }' $< | $(CROSS_CC) -O2 -Iinclude -s -x c -o $@ -

# The name has the compiler and its options.
LIBRARY_gcc = $(CROSS_CC)
LIBRARY_g++ = $(CROSS_CC) -x c++
LIBRARY_clang = $(GUEST_CLANG)
LIBRARY_clang++ = $(GUEST_CLANG) -x c++

build/guest/library-%.so: tests/vm/programs/library/library.c $(GUEST_NEEDS)
	$(LIBRARY_$(firstword $(subst -, ,$*))) $(addprefix -,$(wordlist 2,9,$(subst -, ,$*))) \
		-Iinclude -Wall -Wextra -Werror -fPIC -shared -s -o $@ $<

# Debian 12's start-up files and atomics have no landing pads for BTI, so this does without them.
build/guest/guarded.so: tests/vm/programs/library/library.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) -mbranch-protection=standard -mno-outline-atomics -fPIC -shared -s \
		-nostartfiles -Wl,-z,force-bti -o $@ $<

# Programs to record.
MARKED := -finstrument-functions -finstrument-functions-exclude-file-list=support.h,include/pmcyc
from_debian = $$(r=$$(scripts/sysroot $(1)); echo -idirafter $$r/usr/include \
	-L$$r/usr/lib/aarch64-linux-gnu -Wl,-rpath-link,$$r/usr/lib/aarch64-linux-gnu:$$r/lib/aarch64-linux-gnu)

build/guest/timed build/guest/example-regions: EXTRA = $(MARKED)
build/guest/timed build/guest/example-regions build/guest/service: STRIP =
build/guest/onednn: EXTRA = $(call from_debian,libdnnl-dev) -ldnnl

# Programs to patch. Debian 12's start-up files have no landing pads, so the guarded library does without them.
PATCHED_FLAGS := $(TEST_FLAGS) -mbranch-protection=standard -Wl,-rpath,'$$ORIGIN'

build/guest/libshapes.so: tests/vm/programs/patched/shapes.S
	$(CROSS_CC) -shared -nostdlib -Wl,-z,force-bti,-soname,libshapes.so -o $@ $<

build/guest/traps: tests/vm/programs/patched/traps.c build/guest/libshapes.so $(GUEST_NEEDS)
	$(CROSS_CC) $(PATCHED_FLAGS) -o $@ $< build/guest/libshapes.so -lm

build/guest/traps-static: tests/vm/programs/workload.c
	$(CROSS_CC) $(TEST_FLAGS) -static -s -o $@ $<

# It never calls dlopen(), of which the linker would warn.
build/guest/service-static: tests/vm/programs/service.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) -static -s -Wl,--wrap=dlopen,--defsym=__wrap_dlopen=abort -o $@ $<

build/guest/unwinds: tests/vm/programs/patched/unwinds.cpp
	aarch64-linux-gnu-g++ $(filter-out -std=%,$(PATCHED_FLAGS)) -rdynamic -o $@ $<

# With BTI, an exception crashes this program even without pmcyc: clang 19 gives its handlers no landing pads.
build/guest/unwinds-clang: tests/vm/programs/patched/unwinds.cpp
	clang++ --target=aarch64-linux-gnu -march=armv8.3-a $(filter-out -std=%,$(PATCHED_FLAGS)) \
		-mbranch-protection=pac-ret -rdynamic -no-pie -o $@ $<

build/guest/compiled: tests/vm/programs/patched/compiled.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) -Wl,-rpath,'$$ORIGIN',--fix-cortex-a53-843419 -o $@ $< -lm

build/guest/compiled-lld: tests/vm/programs/patched/compiled.c $(GUEST_NEEDS)
	$(GUEST_CLANG) $(TEST_FLAGS) -fuse-ld=lld -Wl,--fix-cortex-a53-843419 -o $@ $< -lm

# LLVM's libraries go beside the program.
LLVM_RUNTIME = $(patsubst %,$$(scripts/sysroot libc++abi-19-dev libunwind-19-dev)/usr/lib/aarch64-linux-gnu/lib%.so.1,c++abi unwind)
UNWINDER_static := -static-libstdc++ -static-libgcc
UNWINDER_stripped := $(UNWINDER_static) -s -Wl,--exclude-libs,ALL
UNWINDER_llvm = -nodefaultlibs $(LLVM_RUNTIME) -lc -Wl,-rpath,'$$ORIGIN' && cp -L $(LLVM_RUNTIME) build/guest
UNWINDER_libunwind8 = -DWITH_LIBUNWIND8 -Wno-unused-function $(call from_debian,libunwind-dev) -l:libunwind.so.8

build/guest/unwinder-%: tests/vm/programs/patched/other-unwinder.cpp
	aarch64-linux-gnu-g++ $(filter-out -std=%,$(TEST_FLAGS)) -rdynamic -o $@ $< $(UNWINDER_$*)

build/guest/later.so build/guest/later-unseen.so: tests/vm/programs/patched/later.c
	$(CROSS_CC) $(TEST_FLAGS) -fPIC -shared $(if $(findstring unseen,$@),-nostartfiles) -o $@ $<

build/guest/later-stripped.so: build/guest/later.so
	aarch64-linux-gnu-objcopy --only-keep-debug $< build/guest/later.debug
	aarch64-linux-gnu-objcopy --strip-all --add-gnu-debuglink=build/guest/later.debug $< $@

build/guest/fragile-plain: tests/host/marked/fragile.c
	$(CROSS_CC) $(TEST_FLAGS) -Wl,-z,now -o $@ $< -lm

# One copy has compiled-in marks, and the other is for patching.
build/guest/delayed build/guest/delayed-marked: STRIP = -fno-ipa-icf -fno-ipa-cp -fno-ipa-sra
build/guest/delayed-marked: tests/vm/programs/delayed.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) $(STRIP) $(MARKED) -o $@ $< -lm

build/guest/timed-plain: tests/vm/programs/timed.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) -fno-ipa-icf -o $@ $< -lm

# A release's examples, with its own headers.
define RELEASED_EXAMPLE
build/guest/$(1)-%: tests/released/$(1)/sources.tar.gz
	mkdir -p build/released/$$(@F) && tar -C build/released/$$(@F) -xf $$<
	$$(CROSS_CC) -O2 -g -Ibuild/released/$$(@F)/include -o $$@ build/released/$$(@F)/Documentation/examples/$$*.c
endef
$(foreach release,$(RELEASES),$(eval $(call RELEASED_EXAMPLE,$(release))))

build/guest/calls: tests/host/marked/calls.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) -O0 $(MARKED) -no-pie -fno-pie -o $@ $<

build/guest/hazards build/guest/hot build/guest/fragile: build/guest/%: tests/host/marked/%.c
	$(CROSS_CC) $(TEST_FLAGS) -finstrument-functions -DWITH_IFUNC -Wl,-z,now -o $@ $< -lm

build/guest/openmp: tests/vm/programs/openmp.c $(GUEST_NEEDS)
	$(GUEST_CLANG) $(TEST_FLAGS) -Xclang -fopenmp -s -o $@ $< $(call from_debian,libomp5-14) -l:libomp.so.5

build/guest/%-clang: tests/vm/programs/%.c $(GUEST_NEEDS)
	$(GUEST_CLANG) $(TEST_FLAGS) -s -o $@ $< -lm

build/guest/suite-%: tests/vm/programs/suite.c $(GUEST_NEEDS)
	arm-linux-gnueabihf-gcc $(TEST_FLAGS) -m$* -static -s -o $@ $<

build/guest/reader-builtin: tests/vm/programs/reader.c $(GUEST_NEEDS)
	$(GUEST_CLANG) $(TEST_FLAGS) -s -DREAD_WITH_BUILTIN -o $@ $<

build/guest/reader-dpdk: tests/vm/programs/reader.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) $(DPDK_FLAGS) -s -DREAD_WITH_DPDK -DRTE_ARM_EAL_RDTSC_USE_PMU -o $@ $<

guest:
	@scripts/need test
	@mkdir -p build/guest
	@$(MAKE) --no-print-directory -s static >/dev/null
ifndef WITHOUT_PEERS
	@$(CROSS_MAKE) O=build/arm64 COLLECTD_CFLAGS="$(COLLECTD)" build/arm64/arm_pmu.so
	@cp -u build/arm64/arm_pmu.so build/guest
endif
	@$(QUIET_MAKE) guest-files

# The host's programs, under ASan and UBSan.
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_LIB := build/unit/lib.a
UNIT_NAMES := $(filter-out main,$(basename $(notdir $(wildcard tests/unit/*.c))))

unit-files: $(addprefix build/unit/,$(UNIT_NAMES))

build/unit/%: tests/unit/%.c tests/unit/main.c tests/unit/suite.h $(UNIT_LIB) $(HEADERS)
	$(CC) $(TEST_FLAGS) $(SANITIZE) -o $@ $< tests/unit/main.c $(UNIT_LIB) \
		$$($(PKG_CONFIG) --cflags --libs check jansson) -lm

unit:
	@scripts/need test
	@$(QUIET_MAKE) O=build/unit CFLAGS='-O1 -g $(SANITIZE)' tool
	@$(QUIET_MAKE) unit-files

# libFuzzer, on the parsers that we wrote.
FUZZ_FLAGS := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZERS := $(patsubst tests/fuzz/%.c,build/fuzz/%,$(wildcard tests/fuzz/*.c))

fuzz-files: $(FUZZERS)

build/fuzz/%: tests/fuzz/%.c build/fuzz/lib.a
	$(CC) $(TEST_FLAGS) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(JANSSON_LIBS) -lm

fuzzers:
	@scripts/need test
	@$(QUIET_MAKE) O=build/fuzz CC=clang CFLAGS='-O1 -g $(FUZZ_FLAGS)' fuzz-files

fuzz: fuzzers
	@FUZZ_OPTIONS=-max_total_time=$(or $(SECONDS_EACH),120) tests/run tests/host/fuzz.sh

# These run in test-newer alone, so that "make test" keeps to 10 minutes.
NEWER_ONLY := $(patsubst %,tests/vm/cases/%.sh,attach benchmarks bti call-events dpdk machines moved moved-pmus patch rule smt testpmd writes)

test: unit fuzzers guest
	@$(QUIET_MAKE) tool library
	@tests/run --host 6.1:cortex-a72 $(filter-out $(NEWER_ONLY),$(wildcard tests/vm/cases/*.sh))

test-newer: unit guest
	@tests/run --short 6.12:max,pauth=off,sve=off tests/host/long/suite.sh

test-model: guest
	@tests/vm/model/qemu >/dev/null
	@TIMEOUT=900 tests/run $(or $(KERNEL),6.12):cortex-a72 tests/vm/model/cases/*.sh

manual: guest
	@tests/vm/model/write-manual

test-distributions:
	@scripts/need test
	@tests/run tests/host/long/flags.sh
	@tests/vm/debian-13

# The checks of pmcyc selftest that need no module, on this machine's own cores.
test-native:
	@scripts/need tool jq
	@$(QUIET_MAKE) tool
	@tests/run tests/host/native.sh

test-viewers: tool
	@scripts/need chromium && { command -v npm >/dev/null || scripts/need npm; }
	@tests/run tests/host/long/viewers.sh

test-packages:
	@scripts/need test deb rpm systemd
	@tests/run tests/host/long/packages.sh

LIBCXX = $$(scripts/sysroot libc++-19-dev)/usr

build/guest/with-libcxx: tests/vm/programs/patched/unwinds.cpp
	clang++-19 --target=aarch64-linux-gnu -O2 -pthread -rdynamic -nostdinc++ -isystem $(LIBCXX)/lib/llvm-19/include/c++/v1 \
		-DONLY_EXCEPTIONS -o $@ $< -nodefaultlibs $(patsubst %,$(LIBCXX)/lib/aarch64-linux-gnu/lib%.so.1,c++ c++abi unwind) -lc

test-patching: guest
	@scripts/need clang-19
	@$(QUIET_MAKE) build/guest/with-libcxx
	@TIMEOUT=900 tests/run $(or $(KERNEL),6.12):cortex-a72 tests/vm/debian-binaries.sh

# DPDK's own examples, from Debian's source. l3fwd includes its route parsers as text, and asks for
# an offload of checksums that the null device does not have.
FORWARDER_LIBS := eal ethdev mbuf mempool net lpm hash fib acl eventdev ring cmdline
DPDK_EXAMPLES = $$(scripts/debian-source dpdk)/examples

build/forwarders/l%fwd:
	@mkdir -p $(@D)
	sed s/RTE_ETH_RX_OFFLOAD_CHECKSUM/0/ $(DPDK_EXAMPLES)/$(@F)/main.c | \
		$(CROSS_CC) -O2 -s -DALLOW_EXPERIMENTAL_API $(DPDK_FLAGS) -I$(DPDK_EXAMPLES)/common -I$(DPDK_EXAMPLES)/$(@F) \
		-o $@ -x c - $$(ls $(DPDK_EXAMPLES)/$(@F)/*.c | grep -v '_route_parse\|/main.c') \
		$(call from_debian,$(FORWARDER_LIBS:%=librte-%23)) -Wl,--as-needed $(FORWARDER_LIBS:%=-l:librte_%.so.23)

test-forwarders: guest
	@$(QUIET_MAKE) build/forwarders/l2fwd && $(QUIET_MAKE) build/forwarders/l3fwd
	@TIMEOUT=900 tests/run $(or $(KERNEL),6.12):cortex-a72 tests/vm/forwarders.sh

test-mutations: guest
	@tests/mutations/run

SOAK := TIMEOUT=5400 tests/run tests/vm/soak.sh

soak: guest
	@$(SOAK) tests/vm/soak-attach.sh $(or $(KERNEL),6.12):cortex-a72

test-in-tree: guest
	@tests/vm/in-tree m && tests/vm/in-tree y
	@SOAK_SECONDS=$(or $(SOAK_SECONDS),120) LOADS=$(or $(LOADS),50) \
		$(SOAK) build/in-tree-m:cortex-a72 build/in-tree-y:cortex-a72
	@tests/vm/in-tree clang
	@tests/run build/in-tree-clang:cortex-a72 tests/vm/in-tree-clang.sh

# The peers. Debian 12 has no libcpucycles, but Debian 13's needs nothing newer.
PAPI = $$(scripts/sysroot libpapi-dev libpfm4-dev)
CPUCYCLES = $$(scripts/sysroot --suite trixie --bare libcpucycles-dev)
PEER_FLAGS = $(DPDK_FLAGS) -idirafter $(PAPI)/usr/include -idirafter $(CPUCYCLES)/usr/include

peer-flags:
	@echo $(filter-out -include rte_config.h,$(PEER_FLAGS)) $(COLLECTD) \
		-idirafter $$(scripts/sysroot libdnnl-dev)/usr/include -isystem $$(scripts/debian-source onetbb)/src/tbb/tools_api \
		-DNAME=name -DBUILT=\"\"

build/bench/%: tests/bench/%.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) $(PEER_FLAGS) -static -o $@ $< -lm \
		$(CPUCYCLES)/usr/lib/aarch64-linux-gnu/libcpucycles.a \
		$(foreach name,papi pfm,$(PAPI)/usr/lib/aarch64-linux-gnu/lib$(name).a)

build/bench/hooks: tests/bench/hooks.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) -finstrument-functions -o $@ $<

build/bench/plain: tests/bench/hooks.c
	$(CROSS_CC) $(TEST_FLAGS) -DWITH_ROOM -o $@ $<

build/bench/pauses: tests/bench/pauses.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) -finstrument-functions -o $@ $<

build/bench/hooks-here build/bench/pauses-here: EXTRA = -finstrument-functions
build/bench/real-core-here: EXTRA = -lm

build/bench/suite-here: Documentation/examples/suite.c $(HEADERS)
	$(CC) $(TEST_FLAGS) -o $@ $<

build/bench/%-here: tests/bench/%.c $(HEADERS)
	$(CC) $(TEST_FLAGS) -o $@ $< $(EXTRA)

bench: guest tool library
	@scripts/need time uftrace
	@mkdir -p build/bench
	@$(QUIET_MAKE) $(addprefix build/bench/,calls rates switch real-core-here alarms-here suite-here hooks hooks-here plain pauses pauses-here)
	@tests/bench/run $(PARTS)

lint:
	@tests/lint

# Between them, PMUv3, v3p1 and v3p5, on old and new kernels alike.
MACHINES := 5.10:cortex-a72 6.1:neoverse-n1 6.12:cortex-a72 rt:neoverse-n1 7.x:max

test-kernels: guest
	@tests/run --long $(MACHINES)

test-install:
	@tests/install/run
