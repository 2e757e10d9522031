# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154,SC2034 # variables shared with the harness and the cases
# What the model's cases have beyond tests/vm/guest.sh: the truth, from the options of their boot.

# setting NAME DEFAULT
setting() {
	value=$(echo " $BOOT" | sed -n "s/.*[ ]$1=\([^ ]*\).*/\1/p")
	echo "${value:-$2}"
}

# Each CPU's speeds in MHz, as arrays for jq.
ranges=$(setting mhz 1000-1000)
lows="[$(echo "$ranges" | sed 's/-[0-9]*//g')]"
tops="[$(echo "$ranges" | sed 's/[0-9]*-//g')]"
low=${ranges%%-*}
top=${ranges#*-} top=${top%%,*}

# Half a period may pass before the governor counts the core as busy.
export RAMP_MS=$((($(setting steps 1) * 2 + 1) * $(setting period 10000) / 2000 + 5))

# How far one reading of the timer can be from another, beyond the time between them.
timer_noise_ns=$((1000000000 * $(setting timer_step 1) / $(setting cntfrq 62500000) + $(setting stall 0) / 2))

# agrees FILTER: as holds, where the filter may say: VALUE | near(TRUTH; PERCENT).
agrees() {
	holds "def near(\$truth; \$percent): (. / \$truth - 1 | fabs) * 100 <= \$percent; $1"
}

# Lets an ordinary user's programs keep the kernel's threads out of their spans.
# shellcheck disable=SC3045 # busybox has it
ulimit -r 1

go_idle() {
	sleep 0.5
}

# each_way COMMAND...: with each source, and as a user for whom perf leaves the kernel out.
# $way is the command that runs a program like that.
each_way() {
	way='env'
	each_source "$@"
	way=as_user
	for PMCYC_SOURCE in perf perf-syscall; do
		echo "with $PMCYC_SOURCE, as a user:"
		"$@"
	done
}

counts() {
	[ "$PMCYC_SOURCE" != timer ] && [ "$PMCYC_SOURCE" != clock ]
}
