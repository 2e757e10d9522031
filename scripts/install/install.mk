# SPDX-License-Identifier: MIT
# Installing and packaging.

.PHONY: install uninstall install-dkms modules_install dist deb rpm

PREFIX ?= /usr/local
LIB ?= lib
COLLECTD_DIR ?= $(PREFIX)/$(LIB)/collectd
VERSION := $(shell sed -n 's/^.define PMCYC_VERSION "\(.*\)"/\1/p' include/pmcyc/uapi.h)
TO = $(DESTDIR)$(PREFIX)
DKMS_TREE = $(DESTDIR)/usr/src/pmcyc-$(VERSION)
RELEASE = $(shell cut -d'"' -s -f2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null)
MODULES = $(DESTDIR)/lib/modules/$(RELEASE)
DATA := install -D -m 644

# fill_in TEMPLATE FOLDER
fill_in = mkdir -p "$(2)" && sed 's|@PREFIX@|$(PREFIX)|; s|@LIB@|$(LIB)|; s|@VERSION@|$(VERSION)|' $(1).in >$(O)/filled && \
	$(DATA) $(O)/filled "$(2)/$(notdir $(1))"

install: all
	install -D $(O)/pmcyc "$(TO)/bin/pmcyc"
	$(DATA) -t "$(TO)/lib/pmcyc" $(RECORDER) $(DPDK_METER)
	$(DATA) -t "$(TO)/$(LIB)" $(O)/$(SONAME)
	ln -sf $(SONAME) "$(TO)/$(LIB)/libpmcyc.so"
	$(if $(HAS_COLLECTD),$(DATA) -t "$(DESTDIR)$(COLLECTD_DIR)" $(O)/arm_pmu.so)
	$(DATA) -t "$(TO)/include" include/pmcyc.h
	$(DATA) -t "$(TO)/include/pmcyc" include/pmcyc/*.h include/pmcyc/*.hpp
	$(DATA) -t "$(TO)/include/pmcyc/impl" include/pmcyc/impl/*.h
	$(DATA) -t "$(TO)/include/pmcyc/types" include/pmcyc/types/*.h
	$(call fill_in,scripts/install/pmcyc.pc,$(TO)/share/pkgconfig)
	$(call fill_in,scripts/install/libpmcyc.pc,$(TO)/share/pkgconfig)
	$(call fill_in,scripts/install/pmcyc-config-version.cmake,$(TO)/share/cmake/pmcyc)
	$(call fill_in,scripts/install/pmcyc-config.cmake,$(TO)/share/cmake/pmcyc)
	$(call fill_in,scripts/install/pmcyc-monitor.service,$(TO)/lib/systemd/system)
	$(DATA) -t "$(TO)/share/man/man1" Documentation/man/pmcyc.1
	$(DATA) -t "$(TO)/share/man/man3" Documentation/man/pmcyc.3
	$(DATA) scripts/install/completion.bash "$(TO)/share/bash-completion/completions/pmcyc"
	@[ -n "$(DESTDIR)" ] || [ ! -w /etc/ld.so.cache ] || ldconfig
ifneq ($(HAS_KERNEL),)
	@if [ -z "$(DESTDIR)" ] && [ ! -w /lib/modules ]; then \
		echo "Leaving out the module: only root can write to /lib/modules."; \
	else \
		$(DATA) -vt "$(MODULES)/extra" kmod/pmcyc.ko && $(if $(DESTDIR),:,depmod $(RELEASE)); \
	fi
endif

# As kbuild does it, with INSTALL_MOD_PATH and signing.
modules_install: module
	$(KBUILD) $(if $(DESTDIR),INSTALL_MOD_PATH="$(or $(INSTALL_MOD_PATH),$(DESTDIR))") modules_install

# It does not load the module, now or at boot.
install-dkms:
	$(DATA) -t "$(DKMS_TREE)" dkms.conf
	$(DATA) -t "$(DKMS_TREE)/kmod" kmod/Kbuild $(filter-out %.mod.c,$(wildcard kmod/*.[ch]))
	$(DATA) -t "$(DKMS_TREE)/include/pmcyc" include/pmcyc/uapi.h
	$(if $(DESTDIR),,dkms install pmcyc/$(VERSION))

INSTALLED := bin/pmcyc lib/pmcyc include/pmcyc.h include/pmcyc share/pkgconfig/pmcyc.pc share/cmake/pmcyc \
	$(LIB)/$(SONAME) $(LIB)/libpmcyc.so lib/systemd/system/pmcyc-monitor.service share/pkgconfig/libpmcyc.pc \
	share/man/man1/pmcyc.1 share/man/man3/pmcyc.3 share/bash-completion/completions/pmcyc

# The module is the whole machine's: it is removed where that is allowed, unless it is a package's.
uninstall:
	rm -rf $(patsubst %,"$(TO)/%",$(INSTALLED)) "$(DESTDIR)$(COLLECTD_DIR)/arm_pmu.so"
	@for file in "$(DESTDIR)"/lib/modules/*/extra/pmcyc.ko; do \
		[ ! -w "$$file" ] || { rm -v "$$file" && $(if $(DESTDIR),:,depmod "$$(echo "$$file" | cut -d/ -f4)"); } || exit; \
	done
	@if [ -w "$(DKMS_TREE)" ] && ! dpkg -S "$(DKMS_TREE)" >/dev/null 2>&1; then \
		$(if $(DESTDIR),,dkms remove pmcyc/$(VERSION) --all;) rm -r "$(DKMS_TREE)"; \
	fi

TARBALL := build/pmcyc-$(VERSION).tar.gz

# What is committed.
dist:
	@mkdir -p build
	git archive --prefix=pmcyc-$(VERSION)/ -o $(TARBALL) HEAD

# From a copy, so that it works in an unpacked tarball too, and leaves nothing above this folder.
deb:
	@scripts/need deb
	rm -rf build/deb && mkdir -p build/deb/pmcyc-$(VERSION)
	tar -c --exclude=./build --exclude=./.git . | tar -x -C build/deb/pmcyc-$(VERSION)
	cd build/deb/pmcyc-$(VERSION) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b --no-sign \
		$$(dpkg -s collectd-dev >/dev/null 2>&1 || echo -Ppkg.pmcyc.nocollectd)
	@ls build/deb/*.deb

# RPMBUILD_FLAGS may have --with collectd.
rpm:
	rm -rf build/rpm && mkdir -p build/rpm/SOURCES
	tar -cz --exclude=./build --exclude=./.git --transform 's|^\.|pmcyc-$(VERSION)|S' -f build/rpm/SOURCES/$(notdir $(TARBALL)) .
	env -u MAKEFLAGS -u MAKELEVEL rpmbuild -bb --define '_topdir $(CURDIR)/build/rpm' $(RPMBUILD_FLAGS) scripts/install/pmcyc.spec
	@ls build/rpm/RPMS/*/*.rpm
