# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Commands and options come from pmcyc's own help.

_pmcyc() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices=

	if [ "$COMP_CWORD" = 1 ]; then
		choices="--help --version $("$1" --help | awk '/^  [a-z]/ { print $1 }')"
	else
		case $command:$before:$word in
		*:--source:*) choices='module perf perf-syscall timer clock' ;;
		caches:--format:*) choices='table json perf' ;;
		compare:--format:*) choices='table json markdown' ;;
		compare:--unit:*) choices='cycles ns' ;;
		dpdk:--format:*) choices='table json prometheus' ;;
		monitor:--format:*) choices='table json putval prometheus' ;;
		report:--format:*) choices='flat tree json folded trace-event svg' ;;
		monitor:-e:* | monitor:--events:*)
			choices=$("$1" events 2>/dev/null | awk '$2 == "supported" && $3 ~ /^[A-Za-z0-9_.-]+$/ { print $3 }')
			;;
		*:*:-*) choices="--help $("$1" "$command" --help 2>/dev/null | grep -oE '^  (-., )?--[a-z-]+' | grep -oE -- '--.*')" ;;
		events:events:*) choices=import ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _pmcyc pmcyc
