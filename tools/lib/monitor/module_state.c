// SPDX-License-Identifier: MIT
#include "module_state.h"

#include <pmcyc/uapi.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/machine/machine.h"

void module_state_read(struct module_state *module, const struct cpuset *monitored)
{
	struct cpuset cpus = *monitored;
	char access[16];

	module->cpus.count = 0;
	module->loaded = !read_line(access, sizeof(access), PMCYC_SYSFS "/access");
	if (!module->loaded)
		return;
	if (strcmp(access, "full") != 0)
		machine_cpus(&cpus, "present");
	cpuset_for_each(cpu, &cpus) {
		struct module_cpu one = { cpu, "",
					  read_number(0, PMCYC_SYSFS "/cpu%d/repairs", cpu) };
		struct module_cpu *place =
			read_line(one.state, sizeof(one.state), PMCYC_SYSFS "/cpu%d/state", cpu) ?
				NULL :
				TRY_APPEND(module->cpus);

		if (place)
			*place = one;
	}
}
