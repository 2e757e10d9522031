// SPDX-License-Identifier: GPL-2.0-only
/*
 * The access rule, which decides who may read the counter: everyone, the members of a group, or the
 * tasks in and below a cgroup.
 */
#include "module.h"

#include <linux/bsearch.h>
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>

struct rule {
	kgid_t gid;
	struct cgroup *cgroup; /* NULL if the rule names a group */
	char path[];
};

static char *group;
module_param(group, charp, 0444);
MODULE_PARM_DESC(group, "let only the members of this group read; a number");

static char *cgroup;
module_param(cgroup, charp, 0444);
MODULE_PARM_DESC(cgroup, "let only the tasks in and below this cgroup read, such as /bench.slice");

/*
 * The current rule, or NULL if everyone may read. It is replaced under stop_machine(), so a reader
 * must either hold rule_lock or have interrupts off.
 */
static struct rule *rule;
static DEFINE_MUTEX(rule_lock);

static int compare_gids(const void *one, const void *other)
{
	return gid_gt(*(const kgid_t *)one, *(const kgid_t *)other) -
	       gid_lt(*(const kgid_t *)one, *(const kgid_t *)other);
}

static bool in_group(const struct cred *cred, const kgid_t *gid)
{
	return gid_eq(cred->egid, *gid) ||
	       __inline_bsearch(gid, cred->group_info->gid, cred->group_info->ngroups, sizeof(*gid),
				compare_gids);
}

static bool admits(struct task_struct *task)
{
	bool admitted;

	lockdep_assert_irqs_disabled();
	if (!rule)
		return true;
	rcu_read_lock();
	admitted = rule->cgroup ? task_under_cgroup_hierarchy(task, rule->cgroup) :
				  in_group(__task_cred(task), &rule->gid);
	rcu_read_unlock();
	return admitted;
}

/*
 * Returns whether the rule admits the current task now.
 *
 * If the task has joined the group or cgroup since its last context switch, this also marks the
 * task as admitted, so that access can be opened for it. A task that has left keeps its access
 * until its next context switch, because that switch is what makes its clocks check again.
 */
bool pmcyc_rule_admits_current(void)
{
	unsigned long flags;
	bool admitted;

	local_irq_save(flags);
	admitted = admits(current);
	if (admitted)
		__this_cpu_write(pmcyc_cpus.denied, false);
	local_irq_restore(flags);
	return admitted;
}

static void on_switch(PMCYC_SWITCH_PARAMETERS)
{
	if (rule)
		pmcyc_access_switch(prev, next, admits(next));
}

/*
 * Programs such as su change their groups and then call exec, possibly with no context switch in
 * between. So apply the rule at exec too.
 */
static void on_exec(void *unused, struct task_struct *task, pid_t old, struct linux_binprm *file)
{
	unsigned long flags;

	local_irq_save(flags);
	if (rule) {
		__this_cpu_write(pmcyc_cpus.denied, !admits(task));
		pmcyc_access_apply();
	}
	local_irq_restore(flags);
}

static struct pmcyc_hook hooks[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_exec", on_exec },
	{},
};

/*
 * stop_machine() runs this on every CPU, in a stopper thread, which no real-time task can delay.
 * Each CPU then switches to another task, and on_switch() applies the new rule to that task.
 */
static int install(void *new)
{
	WRITE_ONCE(rule, new);
	WRITE_ONCE(pmcyc_has_rule, !!new);
	pmcyc_access_reset();
	return 0;
}

static void free_rule(struct rule *old)
{
#ifdef CONFIG_CGROUPS
	if (old && old->cgroup)
		cgroup_put(old->cgroup);
#endif
	kfree(old);
}

/* Installs a new rule. This takes ownership of "new", and frees it on failure. */
static int replace(struct rule *new)
{
	struct rule *unused = new;
	int err = 0;

	mutex_lock(&rule_lock);
	if (new && !rule)
		err = pmcyc_tracepoints_hook(hooks);
	if (!err && new != rule) {
		unused = rule;
		stop_machine(install, new, cpu_online_mask);
	}
	if (!rule)
		pmcyc_tracepoints_unhook(hooks);
	mutex_unlock(&rule_lock);
	free_rule(unused);
	if (err == -EOPNOTSUPP)
		pr_err("a rule needs the scheduler's tracepoints, which this kernel lacks\n");
	return err;
}

static int find_cgroup(struct rule *new)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *found = cgroup_get_from_path(new->path);

	if (IS_ERR(found)) {
		pr_err("cgroup=%s is not in the cgroup v2 hierarchy\n", new->path);
		return -ENOENT;
	}
	new->cgroup = found;
	return 0;
#else
	pr_err("cgroup= needs CONFIG_CGROUPS, which this kernel lacks\n");
	return -EOPNOTSUPP;
#endif
}

static int find_group(struct rule *new, const char *number)
{
	unsigned int gid;

	new->gid = kstrtouint(number, 10, &gid) ? INVALID_GID : make_kgid(current_user_ns(), gid);
	if (gid_valid(new->gid))
		return 0;
	pr_err("group=%s is not a group's number; pmcyc allow takes names\n", number);
	return -EINVAL;
}

static int set_rule(const char *number, const char *path)
{
	struct rule *new = kzalloc(struct_size(new, path, path ? strlen(path) + 1 : 1), GFP_KERNEL);
	int err;

	if (!new)
		return -ENOMEM;
	if (path && *path != '/') {
		pr_err("cgroup=%s is not a path from the root of the hierarchy\n", path);
		err = -EINVAL;
	} else if (path) {
		memcpy(new->path, path, strlen(path));
		err = find_cgroup(new);
	} else {
		err = find_group(new, number);
	}
	if (!err)
		return replace(new);
	kfree(new);
	return err;
}

/* Sets the rule from "all", "group=GID" or "cgroup=PATH". On failure, the old rule stays. */
int pmcyc_rule_store(const char *text)
{
	if (str_has_prefix(text, "group="))
		return set_rule(text + strlen("group="), NULL);
	if (str_has_prefix(text, "cgroup="))
		return set_rule(NULL, text + strlen("cgroup="));
	return strcmp(text, "all") ? -EINVAL : replace(NULL);
}

static bool is_removed(const struct cgroup *found)
{
#ifdef CONFIG_CGROUPS
	return !(READ_ONCE(found->self.flags) & CSS_ONLINE);
#else
	return false;
#endif
}

ssize_t pmcyc_rule_show(char *buf)
{
	ssize_t len;

	mutex_lock(&rule_lock);
	if (!rule)
		len = sysfs_emit(buf, "all\n");
	else if (rule->cgroup)
		len = sysfs_emit(buf, "%scgroup=%s\n", is_removed(rule->cgroup) ? "removed-" : "",
				 rule->path);
	else
		len = sysfs_emit(buf, "group=%u\n", from_kgid_munged(current_user_ns(), rule->gid));
	mutex_unlock(&rule_lock);
	return len;
}

int pmcyc_rule_init(void)
{
	pmcyc_access_init();
	if (group && cgroup) {
		pr_err("group= and cgroup= are both given, but there is one rule\n");
		return -EINVAL;
	}
	return group || cgroup ? set_rule(group, cgroup) : 0;
}

/* Call this only after the module has stopped serving all CPUs. */
void pmcyc_rule_exit(void)
{
	unsigned int cpu;

	pmcyc_tracepoints_unhook(hooks);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(&pmcyc_cpus, cpu)->after_kvm);
	free_rule(rule);
}
