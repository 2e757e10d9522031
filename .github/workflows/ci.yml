# SPDX-License-Identifier: MIT
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  emulated:
    name: Linters, and all suites in QEMU
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install git, which the checkout and the tests use
        run: apt-get -qq update && apt-get -qq install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - name: Let git work in a folder that another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  native:
    name: Work of known length, on ARM64 silicon
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: Allow the perf sources, in case this virtual machine has a PMU
        run: sudo sysctl -e kernel.perf_event_paranoid=2 kernel.perf_user_access=1
      - run: make test-native
