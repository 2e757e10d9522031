// SPDX-License-Identifier: MIT
/* Runs a suite, and reports as tests/harness.sh does. */
#include <stdio.h>
#include <stdlib.h>

#include "suite.h"
#include "trace/report/table.h"

int main(void)
{
	Suite *suite = suite_create("unit");
	TCase *all = tcase_create("all");
	const TTest *const *tests = suite_tests();
	TestResult **results;
	SRunner *runner;
	int count = 0;

	for (; tests[count]; count++)
		tcase_add_test(all, tests[count]);
	/* Only against a hang. */
	tcase_set_timeout(all, 240);
	suite_add_tcase(suite, all);
	runner = srunner_create(suite);
	srunner_run_all(runner, CK_SILENT);

	results = srunner_results(runner);
	printf("plan %d\n", count);
	for (int i = 0; i < count && i < srunner_ntests_run(runner); i++) {
		if (tr_rtype(results[i]) == CK_PASS)
			printf("ok %s\n", tests[i]->name);
		else
			printf("not ok %s\n# %s:%d: %s\n", tests[i]->name, tr_lfile(results[i]),
			       tr_lno(results[i]), tr_msg(results[i]));
	}
	count = srunner_ntests_failed(runner);
	free(results);
	srunner_free(runner);
	return count != 0;
}

void out_of_memory(void)
{
	abort();
}
