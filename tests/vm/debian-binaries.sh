# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Debian's own programs with every function patched, glibc's static ones too. "make test-patching" runs it.
# boot: --with zstd:zstd --with openssl:openssl --with sqlite3:sqlite3 --with exiv2:exiv2 --with libc6-dbg:/usr/lib/debug --with nodejs:node --with nodejs:/usr/share/nodejs --with unison-2.52:unison-2.52 --with redis-tools:redis-check-rdb --with redis-tools:redis-cli --with redis-tools:redis-benchmark --with nginx:/usr/sbin/nginx --with libc++-19-dev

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

# unchanged PATTERN COMMAND...: its output is the same when recorded. Leaves record's words in $said, and the report in $out.
unchanged() {
	pattern=$1
	shift
	load
	cd "$scratch" || return
	exits 0 "$@"
	plain=$out
	exits 0 pmcyc record --function "$pattern" "$@"
	is "$out" "$plain"
	exits 0 pmcyc report --json
}

# It links ICU's data, which needs no other library.
test_node() {
	unchanged 'uv_*' node -e 'require("fs").readFile("/job/harness.sh", (error, text) => console.log(text.length))'
	holds '.functions[] | select(.name == "uv_fs_open").calls >= 1'
}

test_ocaml_program() {
	mkdir "$scratch/a" "$scratch/b"
	echo text >"$scratch/a/file"
	unchanged '*@unison-2.52' sh -c 'rm -rf b/* .unison; HOME=. unison-2.52 -batch -silent a b >/dev/null; cat b/file'
	holds 'any(.not_recorded[]; .reason | contains("runtime")) and .calls > 0'
}

test_program_that_throws_with_libcxx() {
	unchanged '*' /job/guest/with-libcxx
	holds '.functions[] | select(.name == "__cxa_throw") | .calls == 3 and (.binary | contains("libc++abi"))'
}

# as_daemon PATTERN COMMAND...: returns once record has said what it waits for.
as_daemon() {
	load
	cd "$scratch" || return
	ip link set lo up
	pmcyc record --function "$@" 2>said &
	recording=$!
	tries=0
	until grep -q 'waiting for' said; do
		[ $((tries += 1)) -lt 300 ] || fail "$(cat said)"
		sleep 1
	done
}

# redis-server is a link to redis-check-rdb.
test_redis_as_a_daemon() {
	ln -sf redis-check-rdb /usr/bin/redis-server
	as_daemon processCommand@redis-server --last 8M redis-server --daemonize yes --save ''
	eventually redis-cli ping
	redis-cli -r 500 incr counter >/dev/null
	served=$(redis-cli info stats | tr -d '\r' | sed -n 's/^total_commands_processed://p')
	redis-cli shutdown
	wait $recording
	exits 0 pmcyc report --json
	# The server's count was made before INFO and SHUTDOWN.
	holds "$served > 500 and (.functions[] | select(.name == \"processCommand\").calls == $served + 2)"
}

# Its workers are forked from the master, and then become another user.
test_nginx_as_a_daemon() {
	cat >"$scratch/nginx.conf" <<-END
		user nobody nogroup; worker_processes 2; pid $scratch/pid; error_log $scratch/errors; events {}
		http { access_log off; server { listen 127.0.0.1:8080; return 200 hello; } }
	END
	mkdir -p /var/lib/nginx /var/log/nginx
	as_daemon ngx_http_process_request /usr/sbin/nginx -c "$scratch/nginx.conf"
	for _ in $(seq 40); do
		is "$(wget -qO- http://127.0.0.1:8080/)" hello
	done
	kill -QUIT "$(cat pid)"
	wait $recording
	exits 0 pmcyc report --json
	holds '.not_recorded == [] and (.functions[] | select(.name == "ngx_http_process_request").calls == 40)'
}

# attach ARGUMENT...: runs pmcyc in the background, until it has attached.
attach() {
	: >said
	pmcyc "$@" >printed 2>said &
	recording=$!
	until grep -q 'attached;' said; do
		kill -0 $recording || fail "$(cat said)"
		sleep 0.2
	done
}

detach() {
	kill -TERM $recording
	wait $recording || fail "$(cat said)"
}

redis_count() {
	redis-cli info stats | tr -d '\r' | sed -n 's/^total_commands_processed://p'
}

test_attach_to_redis_under_load() {
	load
	cd "$scratch" || return
	ip link set lo up
	ln -sf redis-check-rdb /usr/bin/redis-server
	redis-server --daemonize yes --save '' --enable-debug-command yes --pidfile "$scratch/pid" >/dev/null
	eventually redis-cli ping

	# The clients go on while we attach and detach.
	redis-cli -r -1 incr steady >answers 2>errors &
	client=$!
	for _ in 1 2 3; do
		exits 0 pmcyc record --pid "$(cat pid)" --function processCommand --duration 0.3
	done
	kill $client
	wait $client || :
	is "$(cat errors)$(sed '$d' answers | awk '$1 != NR')" ''

	attach record --pid "$(cat pid)" --function processCommand --function debugCommand --slower-than 200ms
	before=$(redis_count)
	redis-benchmark -q -n 3000 -c 4 -t set,get >/dev/null &
	planted_at=$(date +%s)
	redis-cli debug sleep 0.7
	wait $!
	after=$(redis_count)
	detach
	logged_us=$(redis-cli slowlog get 100 | awk '{ line[NR] = $0 } $0 == "debug" { print line[NR - 1] }')
	redis-cli shutdown
	exits 0 pmcyc report --json
	# The second count was made before its own INFO.
	holds ".functions[] | select(.name == \"processCommand\") | .calls == $after - $before + 1 and .calls > 6000 and .p99_ns < 1e8"
	exits 0 pmcyc report --json --slowest 1
	holds ".slowest[0] | .name == \"processCommand\" and .dominant[0].name == \"debugCommand\" and
		(.dominant[0].ns / 1000 / $logged_us - 1 | fabs) < 0.01 and .time >= $planted_at"
}

nginx_count() {
	wget -qO- http://127.0.0.1:8080/status | awk 'NR == 3 { print $3 }'
}

test_attach_to_nginx_under_load() {
	load
	cd "$scratch" || return
	ip link set lo up
	cat >nginx.conf <<-END
		user nobody nogroup; worker_processes 2; pid $scratch/pid; error_log $scratch/errors; events {}
		http { access_log off; server { listen 127.0.0.1:8080;
			location / { return 200 hello; } location /status { stub_status; } } }
	END
	mkdir -p /var/lib/nginx /var/log/nginx
	/usr/sbin/nginx -c "$scratch/nginx.conf"
	eventually wget -qO- http://127.0.0.1:8080/
	while [ ! -e enough ]; do wget -qO- http://127.0.0.1:8080/ || echo failed; echo; done >answers 2>&1 &
	client=$!
	exits 0 pmcyc record --pid "$(pidof nginx)" --function ngx_http_process_request --duration 0.5
	touch enough
	wait $client
	is "$(sort -u answers)" hello

	attach latency --json --pid "$(pidof nginx)" ngx_http_process_request
	before=$(nginx_count)
	# The master forks new workers, which are recorded too.
	kill -HUP "$(cat pid)"
	for _ in $(seq 60); do
		is "$(wget -qO- http://127.0.0.1:8080/)" hello
	done
	after=$(nginx_count)
	detach
	kill -QUIT "$(cat pid)"
	is "$(grep -cE 'alert|emerg|crit|error' errors)" 0
	exits 0 tail -n 1 printed
	holds ".functions[0].total.calls == $after - $before + 1 and $after - $before == 61"
}
