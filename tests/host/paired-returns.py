# SPDX-License-Identifier: MIT
"""Reads QEMU's log of "-d in_asm,exec,nochain", and counts the returns that go elsewhere than after their call."""
import json
import re
import sys

last_of_block = {}
block = None
calls = []
expected = None
counts = {"returns": 0, "astray": 0}

for line in sys.stdin:
    if line.startswith("IN:"):
        block = None
    elif found := re.match(r"0x(\w+):\s+(\w{8})\s", line):
        block = block or int(found[1], 16)
        last_of_block[block] = int(found[1], 16), int(found[2], 16)
    elif found := re.match(r"Trace .*\[\w+/(\w+)/", line):
        start = int(found[1], 16)
        counts["astray"] += expected not in (None, start)
        address, word = last_of_block[start]
        expected = None
        if word & 0xFC000000 == 0x94000000 or word & 0xFEE00000 == 0xD6200000:  # bl, blr
            calls.append(address + 4)
        elif word & 0xFFE00000 == 0xD6400000:  # ret
            expected = calls.pop()
            counts["returns"] += 1
print(json.dumps(counts))
