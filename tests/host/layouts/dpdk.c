// SPDX-License-Identifier: MIT
/* It compiles only if what tools/dpdk/api.h says of DPDK is true. */
#include <rte_ethdev.h>
#include <rte_version.h>

#include "dpdk/shared.h"
#include "dpdk/api.h"

#define SAME(ours, theirs) _Static_assert(__builtin_types_compatible_p(ours, theirs), #theirs);
#define SAME_FUNCTION(result, name, parameters) SAME(name##_type, __typeof__(name))

DPDK_FUNCTIONS(SAME_FUNCTION)
SAME(unsigned int, __typeof__(per_lcore__lcore_id))
SAME(int, __typeof__(per_lcore__rte_errno))
_Static_assert(!(NO_LCORE ^ LCORE_ID_ANY), "a thread that is no lcore");
