// SPDX-License-Identifier: MIT
/* What people type: CPU lists, event specifications and times. */
#include <assert.h>
#include <pmcyc/pmu.h>

#include "lib/events/spec.h"
#include "lib/monitor/groups.h"
#include "lib/base/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct event_specs specs = { 0 };
	struct cpu_groups groups = { 0 };
	struct pmcyc_event_id id;
	struct cpuset set, again;
	struct error error;
	struct cpulist list;
	uint64_t number;

	if (!cpuset_parse(&set, text)) {
		assert(!cpuset_parse(&again, cpuset_format(&set, &list)));
		assert(!memcmp(&set, &again, sizeof(set)));
	}
	groups_parse(&groups, text, false, &error);
	groups_free(&groups);
	specs_parse(&specs, text, size % 2, &error);
	for (size_t i = 0; i < specs.count; i++) {
		assert(strstr(text, specs.events[i].spec.label) &&
		       (i || !specs.events[i].spec.follows));
		if (!pmcyc_event_by_name(specs.events[i].spec.name, &id))
			assert(id.code <= 0xffff);
	}
	free(specs.events);
	assert(parse_time(text, 1, &number) || number > 0);
	free(text);
	return 0;
}
