// SPDX-License-Identifier: MIT
/*
 * The static build looks groups up in /etc/group only. A name service (NSS) module would bring a
 * second C library into the program.
 */
#include <grp.h>
#include <stdio.h>
#include <string.h>

struct group *group_by_name(const char *name) __asm__("__wrap_getgrnam");
struct group *group_by_id(gid_t gid) __asm__("__wrap_getgrgid");

static struct group *find(const char *name, gid_t gid)
{
	FILE *file = fopen("/etc/group", "re");
	struct group *group;

	if (!file)
		return NULL;
	do
		group = fgetgrent(file);
	while (group && (name ? strcmp(group->gr_name, name) != 0 : group->gr_gid != gid));
	fclose(file);
	return group;
}

struct group *group_by_name(const char *name)
{
	return find(name, 0);
}

struct group *group_by_id(gid_t gid)
{
	return find(NULL, gid);
}
