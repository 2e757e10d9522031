# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The manual and the completion, against the product.

PATH=$PWD/build/unit:$PATH

test_man_page_has_the_commands_and_options_of_help() {
	for command in $(pmcyc --help | awk '/^  [a-z]/ { print $1 }'); do
		pmcyc $command --help | grep -oE '^  (-., )?--[a-z-]+' | grep -oE -- '-[a-z-]+' | sed "s/^/$command /"
	done | sort >"$scratch/help"
	sed 's/\\-/-/g' Documentation/man/pmcyc.1 | awk '/^\.S[SH] / { command = $1 == ".SS" ? $2 : "" }
		command && tagged { for (i = 2; i <= NF; i++) if ($i ~ /^-/) print command, $i } { tagged = $1 == ".TP" }' |
		sort | diff "$scratch/help" -
	[ "$(wc -l <"$scratch/help")" -gt 30 ]
	is "$(groff -man -ww -z Documentation/man/* 2>&1)" ''
}

# A name in a header's comment does not count, and one that ends in an underscore is private.
test_every_public_name_is_in_the_manual() {
	for header in include/pmcyc.h include/pmcyc/*.h* include/pmcyc/types/*.h; do
		gcc -fpreprocessed -dD -E -P -w -x c "$header"
	done | grep -oE '\<(pmcyc|PMCYC)_\w*[^_[:space:][:punct:]]\>' | grep -vE '^PMCYC_(\w+_)?H(PP)?$' | sort -u >"$scratch/public"
	[ "$(wc -l <"$scratch/public")" -gt 150 ]
	cat README.md Documentation/*.md Documentation/ABI/* | grep -oE '\<(pmcyc|PMCYC)_\w+' | sort -u >"$scratch/told"
	is "$(comm -23 "$scratch/public" "$scratch/told" | xargs)" ''
}

test_manual_lists_each_system_call() {
	is "$(sed -n '/^## Sandboxes/,/^## /s/^| `\([^|]*\)|.*/\1/p' Documentation/embedding.md | grep -oE '\w+' | sort | xargs)" \
		"$( (grep -rhoE '\<SYS_\w+' include | cut -c5- | grep -v '[0-9]$' ; echo getdents64 clock_gettime mmap munmap | xargs -n1) | sort -u | xargs)"
}

test_readmes_code_runs() {
	sed -n '/^```c/,/^```/{//!p}' README.md | cc -O2 -Iinclude -Wall -Wextra -Werror -x c -o "$scratch/own" -
	has "$("$scratch/own")" ' cycles, '
}

# The README repeats a few figures, which must follow when they are measured again.
test_readmes_figures_are_those_of_the_performance_page() {
	sed -n '/^## Figures/,/^## /p' README.md | awk -F ' *[|] *' '$3 ~ /^[0-9]/ { print $3 }' >"$scratch/figures"
	while read -r cycles; do
		grep -qF "| $cycles |" Documentation/performance.md || fail "performance.md has no figure of $cycles cycles"
	done <"$scratch/figures"
	[ -s "$scratch/figures" ]
}

test_first_pages_code_runs() {
	awk -v to="$scratch" '/^```$/ { file = "" } file { print >file } /^```c/ { file = to "/" ++n ".c" }' Documentation/start.md
	for program in "$scratch/1" "$scratch/2"; do
		cc -O2 -Iinclude -Wall -Wextra -Werror -o "$program" "$program.c"
		has "$("$program")" ' cycles'
	done
}

test_links_lead_somewhere() {
	grep -oHE '\]\([^)]+\)' README.md Documentation/*.md | sed 's/:](/ /; s/)$//' >"$scratch/links"
	while read -r page link; do
		file=${link%%#*}
		target=$(dirname "$page")/${file:-${page##*/}}
		[ -e "$target" ] || fail "$page: $link"
		[ "$file" = "$link" ] || sed -n 's/^#* //p' "$target" | tr 'A-Z ' 'a-z-' | tr -d "'"'.,?/()`:' | grep -qx "${link#*#}" ||
			fail "$page: no heading for $link"
	done <"$scratch/links"
	[ "$(wc -l <"$scratch/links")" -gt 30 ]
}

# completes WORDS EXPECTED: the last word is the one being typed.
completes() {
	is "$(bash -c '. scripts/install/completion.bash; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		_pmcyc pmcyc; echo "${COMPREPLY[*]}"' - pmcyc $1)" "$2"
}

test_completion() {
	completes ca 'calibrate caches'
	completes 'monitor --e' '--events --event-list'
	completes 'report --format f' 'flat folded'
}
