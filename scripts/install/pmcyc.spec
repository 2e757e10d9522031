# SPDX-License-Identifier: MIT
%bcond_with collectd

Name: pmcyc
Version: 0.2.0
Release: 1%{?dist}
Summary: Cycle-exact timing on ARM64
License: MIT
Source0: pmcyc-%{version}.tar.gz
BuildRequires: gcc gcc-c++ make pkgconfig(jansson) >= 2.13 pkgconfig(libdw) >= 0.183 binutils-devel
%if %{with collectd}
BuildRequires: collectd-devel
%endif

# DKMS builds the module, on the machine that installs it.
%global settings KDIR=/nonexistent PREFIX=%{_prefix} LIB=%{_lib} %{!?with_collectd:HAS_COLLECTD=}

# What pmcyc preloads is no library for others to link.
%global __provides_exclude_from ^%{_prefix}/lib/pmcyc/

%description
The pmcyc tool calibrates and diagnoses the PMU's cycle counter, monitors PMU
events and DPDK applications, profiles programs and compares benchmarks.

%package libs
Summary: Cycle-exact timing on ARM64 (shared library)

%description libs
The functions of pmcyc's headers, for languages that cannot call inline functions.

%package devel
Summary: Cycle-exact timing on ARM64 (headers)
Requires: pmcyc-libs = %{version}-%{release}

%description devel
A header-only C and C++ library that reads the cycle counter, and flags what
migration or preemption spoiled.

%package dkms
Summary: Cycle-exact timing on ARM64 (kernel module)
License: GPL-2.0-only
BuildArch: noarch
Requires: gcc make
Requires(post): dkms
Requires(preun): dkms

%description dkms
This module lets programs read the PMU's cycle counter. That helps side-channel
attacks, so this package neither loads it nor has it loaded at boot.

%if %{with collectd}
%package collectd
Summary: Cycle-exact timing on ARM64 (collectd plug-in)
Requires: collectd

%description collectd
The arm_pmu plug-in reports PMU events to collectd.

%files collectd
%{_libdir}/collectd/arm_pmu.so
%endif

%prep
%setup -q

%build
make %{?_smp_mflags} %{settings} CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" all

%install
make %{settings} CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" DESTDIR=%{buildroot} install install-dkms
# rpm looks for dependencies in executable files only.
find %{buildroot} -type f -name '*.so*' -exec chmod 755 {} +

%post libs -p /sbin/ldconfig
%postun libs -p /sbin/ldconfig

%preun
[ $1 != 0 ] || systemctl disable --now pmcyc-monitor.service >/dev/null 2>&1 || :

# After the old package's removal, as an upgrade may have the same version.
%posttrans dkms
dkms install pmcyc/%{version} || echo 'pmcyc: install kernel-devel, and then run: dkms install pmcyc/%{version}' >&2

%preun dkms
dkms remove pmcyc/%{version} --all || :

%files
%license LICENSES/*
%doc README.md CHANGELOG.md Documentation
%{_bindir}/pmcyc
%{_prefix}/lib/pmcyc
%{_prefix}/lib/systemd/system/pmcyc-monitor.service
%{_datadir}/bash-completion/completions/pmcyc
%{_mandir}/man1/pmcyc.1*

%files libs
%{_libdir}/libpmcyc.so.0

%files devel
%{_includedir}/pmcyc.h
%{_includedir}/pmcyc
%{_libdir}/libpmcyc.so
%{_datadir}/pkgconfig/*.pc
%{_datadir}/cmake/pmcyc
%{_mandir}/man3/pmcyc.3*

%files dkms
/usr/src/pmcyc-%{version}
