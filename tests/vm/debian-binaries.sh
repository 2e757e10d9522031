# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Debian's own programs with every function patched, glibc's static ones too. "make test-patching" runs it.
# boot: --with zstd:zstd --with openssl:openssl --with sqlite3:sqlite3 --with exiv2:exiv2 --with libc6-dbg:/usr/lib/debug

tracing=/sys/kernel/tracing

# uprobe_counts LIBRARY COMMAND...: of the functions in $scratch/chosen. In these files, an address is its own offset.
uprobe_counts() {
	file=$(echo /lib/$1*)
	shift
	[ -e $tracing/uprobe_events ] || mount -t tracefs none $tracing
	awk -F '\t' -v file="$file" '{ print "p:f" $1, file ":" $1 }' "$scratch/chosen" >$tracing/uprobe_events
	echo 1 >$tracing/events/uprobes/enable
	"$@" >/dev/null 2>&1 || :
	awk '{ print substr($2, 2), $3 }' $tracing/uprobe_profile | sort
	echo 0 >$tracing/events/uprobes/enable
	: >$tracing/uprobe_events
}

# proves STATUS LIBRARY COMMAND...: the counts are compared in that library.
proves() {
	ending=$1 library=$2
	shift 2
	load
	cd "$scratch" || return
	head -c 20000 /job/harness.sh /job/guest.sh >input
	exits $ending "$@"
	cp out plain.out && cp err plain.err
	exits $ending pmcyc record --function '*' "$@"
	cmp out plain.out
	grep -v '^pmcyc: ' err | cmp - plain.err
	pmcyc report --json >profile 2>/dev/null

	pmcyc record --list --function '*' "$@" >list
	note "$1: $(jq -r '"\(.calls) calls of \(.functions | length)"' profile) functions; of $(wc -l <list), refused:"
	cut -f 4 list | grep . | sort | uniq -c | sed 's/refused: //; s/^/# /' >>notes

	# Those that were called, and some that were not.
	jq -r --arg file $library '.functions[] | select(.binary | contains($file)) | "\(.name)\t\(.calls)"' profile >called
	awk -F '\t' -v file=$library 'FILENAME == "called" { calls[$1] += $2; next }
		index($1, file) == 1 && NF == 3 { at[NR] = $2; name[NR] = $3; copies[$3]++ }
		END { for (i in at) if (copies[name[i]] == 1 && (calls[name[i]] || i % 50 == 0)) print at[i] "\t" calls[name[i]] + 0 }' \
		called list >chosen
	[ "$(wc -l <called)" -ge 10 ]
	uprobe_counts $library "$@" >theirs
	tr '\t' ' ' <chosen | sort | diff - theirs
	note "the counts of $(wc -l <chosen) functions of $library are those of uprobes"
}

test_zstd() {
	proves 0 liblzma zstd -c -1 --format=xz input
}

test_openssl() {
	proves 0 libcrypto openssl dgst -sha3-256 -hmac key input
}

test_sqlite3() {
	proves 0 libsqlite3 sqlite3 :memory: 'create table t(n, s); create index i on t(s);
		with recursive r(n) as (select 1 union all select n + 1 from r where n < 200)
		insert into t select n, hex(n * n) from r; select s, sum(n) from t group by s limit 9'
}

# It throws at a file of no known type.
test_exiv2() {
	proves 1 libexiv2 exiv2 input
	has "$(cat plain.err)" exception
}
