# SPDX-License-Identifier: MIT
"""Prints how many bytes of a trace are not tallies. Documentation/trace-format.md has the layout."""
import struct
import sys

HEADER_SIZE, CHUNK_HEAD_SIZE, ALIGNMENT, CHUNK_TALLY = 128, 48, 16, 12

with open(sys.argv[1], "rb") as file:
    trace = file.read()
position, tallies = HEADER_SIZE, 0
while position + CHUNK_HEAD_SIZE <= len(trace):
    magic, kind, body_size = struct.unpack_from("<QII", trace, position)
    size = CHUNK_HEAD_SIZE + body_size if magic else ALIGNMENT
    tallies += size if magic and kind == CHUNK_TALLY else 0
    position += size
print(len(trace) - tallies)
