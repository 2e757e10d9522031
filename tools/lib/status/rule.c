// SPDX-License-Identifier: MIT
#include "rule.h"

#include <errno.h>
#include <grp.h>
#include <pmcyc/uapi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"

#define RULE_FILE PMCYC_SYSFS "/allow"

static void set_group(struct rule *rule, uint32_t gid)
{
	const struct group *group = getgrgid(gid);

	*rule = (struct rule){ .kind = RULE_GROUP, .gid = gid };
	if (group)
		snprintf(rule->name, sizeof(rule->name), "%s", group->gr_name);
	else
		snprintf(rule->name, sizeof(rule->name), "%u", gid);
}

bool rule_read(struct rule *rule)
{
	char line[sizeof(rule->name)];
	const int err = read_line(line, sizeof(line), RULE_FILE);
	const char *value = strchr(line, '=');

	*rule = (struct rule){ .kind = value ? RULE_CGROUP : RULE_ALL, .removed = line[0] == 'r' };
	if (value && line[0] == 'g')
		set_group(rule, (uint32_t)strtoul(value + 1, NULL, 10));
	else if (value)
		snprintf(rule->name, sizeof(rule->name), "%s", value + 1);
	return !err;
}

bool rule_for_group(struct rule *rule, const char *text, struct error *error)
{
	const struct group *group = getgrnam(text);
	const bool is_number = *text && !text[strspn(text, "0123456789")];
	const unsigned long long gid = group ? group->gr_gid : strtoull(text, NULL, 10);

	if (!group && (!is_number || gid >= UINT32_MAX))
		return set_error(error, "there is no group '%.100s'; sudo groupadd makes one",
				 text);
	set_group(rule, (uint32_t)gid);
	return true;
}

bool rule_for_cgroup(struct rule *rule, const char *text, struct error *error)
{
	static const char *const mounts[] = { CGROUP_MOUNT "/unified", CGROUP_MOUNT };
	size_t length;

	for (size_t i = 0; i < sizeof(mounts) / sizeof(*mounts); i++) {
		length = strlen(mounts[i]);
		if (!strncmp(text, mounts[i], length) && (text[length] == '/' || !text[length])) {
			text += length + !!text[length];
			text = *text ? text : "/";
			break;
		}
	}
	length = strlen(text);
	if (!length || length > 1024 || strchr(text, '\n'))
		return set_error(error, "a cgroup's path is one line of 1 to 1,024 bytes");
	while (length > 1 && text[length - 1] == '/')
		length--;
	*rule = (struct rule){ .kind = RULE_CGROUP };
	snprintf(rule->name, sizeof(rule->name), "%s%.*s", *text == '/' ? "" : "/", (int)length,
		 text);
	return true;
}

bool rule_write(const struct rule *rule, struct error *error)
{
	char text[sizeof(rule->name) + 8] = "all";
	int err;

	if (rule->kind == RULE_GROUP)
		snprintf(text, sizeof(text), "group=%u", rule->gid);
	if (rule->kind == RULE_CGROUP)
		snprintf(text, sizeof(text), "cgroup=%s", rule->name);
	err = write_setting(RULE_FILE, text);
	if (err == -EACCES)
		return set_error(error, "only root can change the rule: sudo pmcyc allow");
	if (err == -ENOENT)
		return set_error(error, "there is no cgroup %.500s in the cgroup v2 hierarchy",
				 rule->name);
	if (err == -EOPNOTSUPP)
		return set_error(
			error,
			"this kernel lacks tracepoints or cgroups, which the rule needs; see dmesg");
	return !err || set_error(error, "cannot write " RULE_FILE ": %s", strerror(-err));
}

void rule_describe(const struct rule *rule, char *text, size_t size)
{
	if (rule->kind == RULE_ALL)
		snprintf(text, size, "everyone");
	else if (rule->kind == RULE_GROUP)
		snprintf(text, size, "the members of group %.100s (%u)", rule->name, rule->gid);
	else if (rule->removed)
		snprintf(text, size, "nobody, as cgroup %.1024s has been removed", rule->name);
	else
		snprintf(text, size, "the tasks in and below cgroup %.1024s", rule->name);
}

void rule_how_to_join(const struct rule *rule, char *text, size_t size)
{
	if (rule->kind == RULE_GROUP)
		snprintf(
			text, size,
			"only group %.100s may read; to join it: sudo usermod -aG %.100s $USER, and log in again",
			rule->name, rule->name);
	else if (rule->removed)
		snprintf(text, size,
			 "the rule's cgroup was removed; once it is back: sudo pmcyc allow %.1024s",
			 rule->name);
	else
		snprintf(
			text, size,
			"only cgroup %.1024s may read; to join it: echo $$ | sudo tee " CGROUP_MOUNT
			"%.1024s/cgroup.procs",
			rule->name, rule->name);
}
