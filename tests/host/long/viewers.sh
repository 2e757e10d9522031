# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2034,SC2016,SC2154,SC2086 # the harness sets the variables; lists split on purpose
# The exports in the programs that people open them with: Chromium, and speedscope from npm.
. tests/host/marked/build.sh

PATH=$PWD/build/host:$PATH
viewers=$PWD/build/viewers
npm install --silent --prefix "$viewers" speedscope@1 playwright-core@1 >&2
cp tests/host/long/viewers.js "$viewers"

# look SCENARIO FILE: leaves what the page showed in $out, and a picture in build/viewers.
look() {
	exits 0 node "$viewers/viewers.js" "$(command -v chromium)" "$1" "$scratch/$2" "$viewers/$2.png"
}

record_cxx() {
	COMPILER=g++
	build containers.cpp containers -O1
	profile ./containers
}

test_flame_graph_labels_fit_and_zoom() {
	COMPILER=g++ build long-names.cpp long-names
	profile ./long-names
	pmcyc report --format svg -o flame.svg
	look flame flame.svg
	holds '.errors == [] and (.title | contains("./long-names")) and .overflowing == 0 and .cut > 0 and
		.zoomed == "std::map::lower_bound"'
}

test_speedscope_opens_both_exports() {
	record_cxx
	pmcyc report --format folded -o stacks.txt
	pmcyc report --format trace-event -o events.json
	for file in stacks.txt events.json; do
		look speedscope $file
		holds '.errors == [] and (.text | contains("main") and contains("shop::Basket"))'
	done
}
