# SPDX-License-Identifier: MIT
#
#   make               the tool and libpmcyc.so, and the module where the target is ARM64
#   make run           load the module, calibrate, and time a loop
#   make static        build/static/pmcyc: one ARM64 file for any board
#   make install, uninstall, install-dkms, modules_install, dist, deb, rpm    see Documentation/install.md
#   make test, test-newer, test-model, test-distributions, lint    what CI runs
#   make test-native   time work of known length on this machine, with no module
#   make test-kernels, test-in-tree, test-install, test-mutations, test-packages, test-patching, test-forwarders, test-viewers, soak, fuzz, bench    longer; see Documentation/testing.md

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# Yocto names the kernel so.
KDIR ?= $(or $(KERNEL_SRC),/lib/modules/$(shell uname -r)/build)
O ?= build/host

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
TOOL_FLAGS := -std=gnu11 -D_GNU_SOURCE -pthread -fPIC -fvisibility=hidden -Iinclude -Itools \
	$(WARNINGS)
JANSSON_CFLAGS ?= $(shell $(PKG_CONFIG) --silence-errors --cflags jansson)
JANSSON_LIBS ?= $(or $(shell $(PKG_CONFIG) --silence-errors --libs jansson),-ljansson)
LIBDW_LIBS ?= -ldw -lelf -lstdc++
COLLECTD_CFLAGS ?= -idirafter /usr/include/collectd

# Parts whose libraries are optional.
has_header = $(shell $(CC) $(2) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo yes)
HAS_LIBDW := $(call has_header,elfutils/libdwfl.h)
HAS_LIBIBERTY := $(filter /%,$(shell $(CC) -print-file-name=libiberty.a 2>/dev/null))
HAS_COLLECTD = $(call has_header,collectd/core/daemon/plugin.h,$(COLLECTD_CFLAGS))
NEEDS_LIBDW := $(addprefix tools/trace/,report/binary_file.c report/symbols.c patch/code.c patch/planner.c \
	patch/safety.c patch/by_name.c patch/copies.c) tools/pmcyc/cmd_report.c tools/pmcyc/cmd_latency.c tools/pmcyc/record/functions.c
TOOL_FLAGS += $(if $(HAS_LIBDW),,-DWITHOUT_REPORT) $(if $(HAS_LIBIBERTY),-DWITH_LIBIBERTY)

ARM64 := $(filter aarch64-%,$(shell $(CC) -dumpmachine 2>/dev/null))
HEADERS := include/pmcyc.h $(wildcard include/pmcyc/*.h* include/pmcyc/*/*.h)
LIB_SOURCES := $(filter-out $(NEEDS_LIBDW),$(wildcard tools/lib/*/*.c tools/lib/*/*/*.c \
	tools/pmcyc/show/*.c tools/pmcyc/show/*/*.c tools/trace/collect/*.c tools/trace/patch/*.c tools/trace/report/*.c))
TOOL_SOURCES := $(filter-out $(NEEDS_LIBDW),$(wildcard tools/pmcyc/*.c tools/pmcyc/record/*.c)) \
	$(if $(HAS_LIBDW),$(NEEDS_LIBDW) $(if $(ARM64),$(wildcard tools/trace/attach/*.c)))
RECORDER := $(O)/libpmcyc-record.so
DPDK_METER := $(O)/libpmcyc-dpdk.so
SONAME := libpmcyc.so.0
HAS_KERNEL := $(and $(ARM64),$(wildcard $(KDIR)/Makefile))
NO_KERNEL = there are no kernel headers in $(KDIR); install them (make run does), or set KDIR.

.PHONY: all tool library plugin module static run clean
.DELETE_ON_ERROR:

all: tool library plugin $(if $(HAS_KERNEL),module)
	@$(if $(ARM64),$(if $(HAS_KERNEL),:,echo "Leaving out the module: $(NO_KERNEL)"),:)

tool: $(O)/pmcyc $(RECORDER) $(DPDK_METER)
	@$(if $(HAS_LIBDW),:,echo "Leaving out pmcyc report: it needs libdw (libdw-dev).")
	@$(if $(HAS_LIBIBERTY),:,echo "Leaving out Rust's names: they need libiberty (libiberty-dev).")

STATIC_FLAGS := -static -s -Wl,--wrap=dlopen,--wrap=getgrnam,--wrap=getgrgid

$(O)/pmcyc: $(TOOL_SOURCES:%.c=$(O)/%.o) $(if $(STATIC),$(O)/static.o $(O)/tools/pmcyc/static/groups.o) $(O)/lib.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(if $(STATIC),$(STATIC_FLAGS)) -pthread -o $@ $^ $(JANSSON_LIBS) \
		$(if $(HAS_LIBDW),$(LIBDW_LIBS)) $(if $(HAS_LIBIBERTY),-liberty) -lm

# These run inside other programs: so no sanitizer, no lazy binding, and always optimised.
# Link-time optimisation would drop or rename what only their assembler code refers to. Fortifying
# would rename the functions that they wrap. -Bsymbolic would make the recorder's calls of its own
# hooks cheaper than the program's, which they stand for. The recorder writes into its own
# unwinding tables, which gold would put on a page with code.
NOT_FOR_PRELOADS := -fsanitize% -flto% -ffat-lto-objects -Wl,-Bsymbolic% -fuse-ld=%
LINK_PRELOAD = $(CC) $(TOOL_FLAGS) $(filter-out $(NOT_FOR_PRELOADS),$(CPPFLAGS) $(CFLAGS) $(LDFLAGS)) \
	-O2 -fno-lto -Wp,-U_FORTIFY_SOURCE \
	$(if $(STATIC),-s) -shared -Wl,-z,now,-z,nodelete -o $@ $(filter %.c,$^) -ldl

# A mark in a patched function saves only the general registers, so the recorder may use no others.
# record --pid finds the recorder's one function for it as the file's entry point.
$(RECORDER): $(wildcard tools/trace/record/*.[ch]) $(addprefix tools/trace/,format.h channel.h attach/request.h \
	patch/plan.h patch/arm64.c patch/arm64.h) $(HEADERS) $(O)/flags
	$(LINK_PRELOAD) -Wl,--eh-frame-hdr,--entry=attach_entry $(if $(ARM64),-mgeneral-regs-only -mno-outline-atomics)

$(DPDK_METER): $(wildcard tools/dpdk/*.[ch]) tools/lib/machine/direct_clock.h $(HEADERS) $(O)/flags
	$(LINK_PRELOAD) -fomit-frame-pointer

library: $(O)/libpmcyc.so

$(O)/libpmcyc.so: $(O)/$(SONAME)
	ln -sf $(SONAME) $@

# Always optimised, so that a call adds as little as can be to a span.
$(O)/$(SONAME): tools/ffi/ffi.c tools/ffi/libpmcyc.map $(HEADERS) $(O)/flags
	$(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -O2 -shared -o $@ $< \
		-Wl,-soname,$(SONAME),--version-script,tools/ffi/libpmcyc.map,-Bsymbolic-functions,-z,now

$(O)/static.o: tools/pmcyc/static/preloads.c $(RECORDER) $(DPDK_METER)
	$(CC) -DBUILT='"$(O)"' -c -o $@ $<

plugin:
	@$(if $(HAS_COLLECTD),$(MAKE) --no-print-directory $(O)/arm_pmu.so, \
		echo "Leaving out the collectd plug-in: it needs collectd's headers (collectd-dev).")

$(O)/tools/collectd/arm_pmu.o: TOOL_FLAGS += $(COLLECTD_CFLAGS)

$(O)/arm_pmu.so: $(O)/tools/collectd/arm_pmu.o $(O)/lib.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -shared -o $@ $^ $(JANSSON_LIBS) -lm

$(O)/lib.a: $(LIB_SOURCES:%.c=$(O)/%.o)
	rm -f $@ && $(AR) rcs $@ $^

$(O)/%.o: %.c $(O)/flags
	@mkdir -p $(@D)
	$(CC) $(TOOL_FLAGS) $(JANSSON_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Changes, and so rebuilds everything, when the compiler or its flags do.
FLAGS := $(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
ifneq ($(FLAGS),$(file <$(O)/flags))
.PHONY: $(O)/flags
endif
$(O)/flags:
	$(shell mkdir -p $(@D))$(file >$@,$(FLAGS))

-include $(wildcard $(O)/tools/*/*.d $(O)/tools/*/*/*.d $(O)/tools/*/*/*/*.d)

$(O)/example-%: Documentation/examples/%.c $(HEADERS) $(O)/flags
	$(CC) -Iinclude $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $<

run:
	@scripts/first-run

KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)/kmod ARCH=arm64 CROSS_COMPILE=$(CROSS_COMPILE)

# kbuild has its own meanings for O and CFLAGS.
module modules_install: MAKEOVERRIDES := $(filter-out O=% CFLAGS=%,$(MAKEOVERRIDES))
unexport O

module:
	@test -f $(KDIR)/Makefile || { echo "Cannot build the module: $(NO_KERNEL)" >&2; exit 1; }
	$(KBUILD) modules

# For ARM64 from any machine, against Debian's libraries.
CROSS_CC = aarch64-linux-gnu-gcc --sysroot=$$(scripts/sysroot)
CROSS_MAKE = $(MAKE) --no-print-directory -s -j$$(nproc) CC="$(CROSS_CC)" JANSSON_CFLAGS= \
	JANSSON_LIBS=-ljansson AR=aarch64-linux-gnu-ar

STATIC_SETTINGS ?= STATIC=1 LIBDW_LIBS='-ldw -lelf -lz -llzma -lbz2 -lstdc++'

static:
	@scripts/need cross
	@scripts/sysroot >/dev/null
	@$(CROSS_MAKE) O=build/static $(STATIC_SETTINGS) tool
	@echo build/static/pmcyc

clean:
	rm -rf build
	rm -f kmod/*.o kmod/*.ko kmod/*.mod kmod/*.mod.c kmod/.*.cmd kmod/.*.o \
		kmod/Module.symvers kmod/modules.order

include scripts/install/install.mk tests/tests.mk
