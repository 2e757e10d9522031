# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# Access for a group or a cgroup alone. "user" is in group 1000; root and "nobody" are not.
# boot:

allow_for_emulator_resets
cgroups=/sys/fs/cgroup
mount -t cgroup2 none $cgroups
mkdir -p $cgroups/in/below $cgroups/inner

in_cgroup() {
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$cgroups$1" "$2" "$3"
}

test_members_read_and_others_do_not() {
	load group=1000
	for cpu in $cpus; do
		exits 0 as_user taskset -c $cpu poke cycles
		exits $SIGILL su nobody -c "taskset -c $cpu poke cycles"
	done
	cannot_read $cpus
	has "$(dmesg)" 'the rule leaves it out'
	set_online 1 0
	set_online 1 1
	cannot_read 1
	exits 0 as_user taskset -c 1 poke cycles
}

# With no kprobe, nothing hides a member's lost access.
shares_a_cpu() {
	start member su user -c 'exec reader 1 300'
	start outsider members outsider 1 200
	start churn rival churn 1
	if has_user_access; then
		user_access 1
		start perf env PMCYC_SOURCE=perf clocks hold 1 250
	fi
	sleep 1.5
	finish churn
	! has_user_access || { finish perf && is "$out" counted; }
	finish member
	finish outsider
	holds '. > 100'
}

test_rule_holds_on_one_cpu_beside_perf() {
	load group=1000 repair=0
	shares_a_cpu
}

test_rule_holds_with_full_access() {
	load group=1000 access=full
	shares_a_cpu
	exits 0 as_user poke read-pmcr
	exits $SIGILL poke read-pmcr
}

test_joining_and_leaving() {
	load group=1000
	members join 1000
	members leave 1000
	for _ in $(seq 10); do
		exits $SIGILL members leave-and-run 1000 poke cycles
	done
}

test_cgroup_and_those_below_it() {
	load cgroup=/in
	exits 0 in_cgroup /in poke cycles
	exits 0 in_cgroup /in/below poke cycles
	exits $SIGILL in_cgroup /inner poke cycles
	cannot_read $cpus
	has "$(pmcyc status)" "tee $cgroups/in/cgroup.procs"
	is "$(in_cgroup /in clocks open)" 'module 5'
}

test_removed_cgroup_admits_nobody() {
	mkdir $cgroups/brief
	load cgroup=/brief
	rmdir $cgroups/brief
	mkdir $cgroups/brief
	exits $SIGILL in_cgroup /brief poke cycles
	eventually sh -c 'pmcyc allow | grep -q "has been removed"'
	pmcyc allow /brief
	exits 0 in_cgroup /brief poke cycles
}

test_outsider_gets_another_source_and_the_reason() {
	load group=1000
	is "$(PMCYC_SOURCE=module clocks open)" EACCES
	is "$(su nobody -c 'clocks open')" 'timer 0'
	exits 1 sh -c 'cat </dev/pmcyc'
	has "$err" 'Permission denied'
	exits 0 su nobody -c 'pmcyc status --json'
	holds '.module.allow == {rule: "group", gid: 1000, group: "user"} and .source.name == "timer" and
		(.source.better[0].fix | contains("usermod -aG user"))'
	is "$(as_user clocks open)" 'module 5'
}

test_allow_shows_and_changes_the_rule() {
	refuses 1 'not loaded' pmcyc allow
	load
	is "$(as_user pmcyc allow)" 'Allowed: everyone'
	refuses 1 'only root' as_user pmcyc allow user
	for words in user 1000 '--group user' group=user; do
		is "$(pmcyc allow $words)" 'Allowed: the members of group user (1000)'
	done
	cannot_read $cpus
	for words in /in $cgroups/in/ '--cgroup in' cgroup=/in; do
		exits 0 pmcyc allow --json $words
		holds '. == {format: 1, allow: {rule: "cgroup", cgroup: "/in", removed: false}}'
	done
	refuses 2 "no group 'usr'" pmcyc allow usr
	refuses 2 'one rule' pmcyc allow user /in
	refuses 1 'no cgroup /none' pmcyc allow /none
	is "$(cat $sys/allow)" cgroup=/in
	pmcyc allow all
	can_read $cpus
	is "$(repairs)" 0
}

test_clock_that_loses_its_right_degrades() {
	load
	start holder clocks hold 1
	for _ in $(seq 20); do
		echo group=1000 >$sys/allow
		echo all >$sys/allow
	done
	echo group=1000 >$sys/allow
	finish holder
	is "$out" estimated
}

test_bad_rule_is_never_open_access() {
	for parameters in group=user group= group=-1 group=4294967295 cgroup=/none cgroup=in 'group=1 cgroup=/in'; do
		exits 1 load $parameters
		has "$(dmesg -c)" "pmcyc: ${parameters%%=*}="
		no_files_are_left
	done
	cannot_read $cpus
}
