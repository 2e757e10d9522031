#!/bin/sh
# SPDX-License-Identifier: MIT
# In the guest, with the module loaded: prints each kind of JSON, one document a line, under its name.
set -e

document() {
	name=$1
	shift
	"$@" | jq -c "{\"$name\": .}"
}

document status pmcyc status --json
document calibration pmcyc calibrate --json --cpus 0
document selftest pmcyc selftest --json --cpus 0
document caches pmcyc caches --json
document events pmcyc events --json
document monitor pmcyc monitor --json --count 1 --interval 10ms -e cycles,instructions
pmcyc record -o /tmp/documents.trace example-regions 2>/dev/null
document report pmcyc report --json /tmp/documents.trace
document benchmark example-bench json
