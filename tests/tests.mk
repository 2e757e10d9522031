# SPDX-License-Identifier: MIT
# What the tests build, and the targets that run them.

.PHONY: test test-kernels test-in-tree soak bench lint guest guest-files unit-files

TEST_FLAGS := -std=gnu11 -D_GNU_SOURCE -pthread -Iinclude -Itools -Wall -Wextra -Werror -O2 -g
QUIET_MAKE = $(MAKE) --no-print-directory -s -j$$(nproc)

# The guest's programs.
GUEST_SOURCES := $(wildcard tests/vm/programs/*.c)
GUEST_NEEDS := $(HEADERS) tests/vm/programs/support.h tests/tests.mk
GUEST_CLANG := clang --target=aarch64-linux-gnu
DPDK = $$(tools/setup/sysroot --bare libdpdk-dev libbsd-dev libmd-dev)
DPDK_FLAGS = -isystem $(DPDK)/usr/include/dpdk -isystem $(DPDK)/usr/include/aarch64-linux-gnu/dpdk \
	-idirafter $(DPDK)/usr/include -idirafter $(DPDK)/usr/include/aarch64-linux-gnu \
	-include rte_config.h

guest-files: $(GUEST_SOURCES:tests/vm/programs/%.c=build/guest/%) \
	$(addprefix build/guest/,reader-dpdk reader-builtin spans-clang)

build/guest/%: tests/vm/programs/%.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) -s -o $@ $< -lm

build/guest/%-clang: tests/vm/programs/%.c $(GUEST_NEEDS)
	$(GUEST_CLANG) $(TEST_FLAGS) -s -o $@ $< -lm

build/guest/reader-builtin: tests/vm/programs/reader.c $(GUEST_NEEDS)
	$(GUEST_CLANG) $(TEST_FLAGS) -s -DREAD_WITH_BUILTIN -o $@ $<

build/guest/reader-dpdk: tests/vm/programs/reader.c $(GUEST_NEEDS)
	$(CROSS_CC) $(TEST_FLAGS) $(DPDK_FLAGS) -s -DREAD_WITH_DPDK -DRTE_ARM_EAL_RDTSC_USE_PMU -o $@ $<

guest:
	@tools/setup/need test
	@mkdir -p build/guest
	@$(MAKE) --no-print-directory -s static >/dev/null
	@$(QUIET_MAKE) guest-files

test-kernels: guest
	@tests/run --long $(foreach kernel,5.10 6.1 6.12 rt 7.x, \
		$(addprefix $(kernel):,cortex-a72 neoverse-n1 max))
