# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154 # the harness sets the variables
# What of pmcyc record --function needs no guest. tests/vm/cases/patch.sh has the rest.

test_other_architectures_are_told_what_to_use() {
	[ "$(uname -m)" != aarch64 ] || skip 'this machine is ARM64'
	refuses 1 '-finstrument-functions, or use uftrace -P' build/unit/pmcyc record -o "$scratch/trace" --function main true
}

# As a guarded control stack would, which this QEMU lacks: from the log of each block that ran.
test_every_return_goes_to_after_its_call() {
	exits 0 env PMCYC_SOURCE=clock QEMU_LD_PREFIX="$(scripts/sysroot)" qemu-aarch64 build/static/pmcyc record -o "$scratch/trace" \
		--function '*shape*@libshapes' qemu-aarch64 -cpu max,pauth-impdef=on -d in_asm,exec,nochain -D "$scratch/log.txt" \
		build/guest/traps shapes
	exits 0 build/unit/pmcyc report --json "$scratch/trace"
	holds '.calls == 46'
	exits 0 sh -c 'python3 tests/host/paired-returns.py <"$0"' "$scratch/log.txt"
	holds '.returns > 1000 and .astray == 0'
}
