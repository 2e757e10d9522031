/* SPDX-License-Identifier: MIT */
/* The module's rule for who may read the counter. */
#ifndef STATUS_RULE_H
#define STATUS_RULE_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/error.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

enum rule_kind {
	RULE_ALL,
	RULE_GROUP,
	RULE_CGROUP
};

struct rule {
	enum rule_kind kind;
	uint32_t gid;
	char name[PATH_MAX]; /* the group's name (or number, if unnamed), or the cgroup's path */
	bool removed; /* the cgroup is gone, so the rule admits nobody */
};

/*
 * Reads the module's rule, and returns whether the module supports rules. If it does not, the
 * result is RULE_ALL.
 */
bool rule_read(struct rule *rule);

/*
 * These build a rule from a group's name or number, or from a cgroup's path, which may include the
 * mount point.
 */
bool rule_for_group(struct rule *rule, const char *text, struct error *error);
bool rule_for_cgroup(struct rule *rule, const char *text, struct error *error);

bool rule_write(const struct rule *rule, struct error *error);

/* These write into "text" whom the rule admits, and how any other user can be admitted. */
void rule_describe(const struct rule *rule, char *text, size_t size);
void rule_how_to_join(const struct rule *rule, char *text, size_t size);

#endif
