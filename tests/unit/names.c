// SPDX-License-Identifier: MIT
/* Short forms of C++ names, and patterns. */
#include "trace/report/names.h"

#include <stdlib.h>

#include "suite.h"

START_TEST(short_names_keep_the_scopes_and_the_name)
{
	static const char *const cases[][2] = {
		{ "main", "main" },
		{ "void app::thrower<int>(int)", "app::thrower" },
		{ "std::vector<int, std::allocator<int> >::push_back(int const&)",
		  "std::vector::push_back" },
		{ "Queue::size() const", "Queue::size" },
		{ "(anonymous namespace)::run(void (*)(int))", "(anonymous namespace)::run" },
		{ "bool std::operator< <int>(A<int> const&, A<int> const&)", "std::operator<" },
		{ "Ptr::operator->() const", "Ptr::operator->" },
		{ "operator new(unsigned long)", "operator new" },
		{ "f(int)::{lambda(int)#1}::operator()(int) const", "f::{lambda#1}::operator()" },
		{ "cooperator(int)", "cooperator" },
	};
	char brief[64];

	for (size_t i = 0; i < COUNT(cases); i++) {
		short_name(cases[i][0], brief, sizeof(brief));
		ck_assert_str_eq(brief, cases[i][1]);
	}
	short_name("a_long_name(int)", brief, 4);
	ck_assert_str_eq(brief, "a_l");
}

START_TEST(patterns_match_the_whole_or_the_short_name)
{
	ck_assert(name_matches("app::th*", "void app::thrower<int>(int)"));
	ck_assert(name_matches("A::operator[](int)", "A::operator[](int)"));
	ck_assert(!name_matches("thrower", "void app::thrower<int>(int)"));
	ck_assert(!name_matches("two", "one two"));
}

START_TEST(a_cut_name_keeps_what_identifies_the_function)
{
	static const struct {
		const char *name;
		size_t width;
		const char *fitted;
	} cases[] = {
		{ "build_table", 11, "build_table" },
		{ "build_table", 7, "build.." },
		{ "ZSTD_compressBlock_doubleFast", 20, "ZSTD_comp..oubleFast" },
		{ "void app::Queue<int>::push(int const&)", 20, "app::Queue::push" },
		{ "void app::Queue<int>::push(int const&)", 12, "Queue::push" },
		{ "void app::Queue<int>::push(int const&)", 5, "push" },
		{ "app::run(int)::{lambda()#1}::operator()() const", 28,
		  "run::{lambda#1}::operator()" },
		{ "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop", 12, "Vec::drop" },
		{ "server::handle::{{closure}}", 20, "handle::{{closure}}" },
		{ "größenänderung", 7, "größe.." },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		char *fitted = fitted_name(cases[i].name, cases[i].width);

		ck_assert_str_eq(fitted, cases[i].fitted);
		free(fitted);
	}
}

SUITE(a_cut_name_keeps_what_identifies_the_function, short_names_keep_the_scopes_and_the_name,
      patterns_match_the_whole_or_the_short_name)
