// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files in /sys/kernel/pmcyc. Reading them interrupts no other CPU, unless that CPU's counter
 * may have been tampered with.
 */
#include "module.h"

#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/sysfs.h>

static struct kobject *root;
static DEFINE_PER_CPU(struct kobject *, folders);

static ssize_t enable_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(pmcyc_enabled));
}

static ssize_t enable_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			    size_t len)
{
	const bool force = sysfs_streq(buf, "force-off");
	const bool on = sysfs_streq(buf, "1") || sysfs_streq(buf, "on");
	int err;

	if (!on && !force && !sysfs_streq(buf, "0") && !sysfs_streq(buf, "off"))
		return -EINVAL;
	err = pmcyc_set_enabled(on, force);
	return err ? err : (ssize_t)len;
}

static ssize_t users_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", atomic_read(&pmcyc_users));
}

static ssize_t access_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", pmcyc_access_names[pmcyc_access]);
}

static ssize_t repair_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", pmcyc_trap_state());
}

static ssize_t allow_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return pmcyc_rule_show(buf);
}

static ssize_t allow_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			   size_t len)
{
	char *text = kstrndup(buf, len, GFP_KERNEL);
	const int err = text ? pmcyc_rule_store(strim(text)) : -ENOMEM;

	kfree(text);
	return err ? err : (ssize_t)len;
}

static unsigned int number_of(const struct kobject *kobj)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(folders, cpu) == kobj)
			break;
	}
	return cpu;
}

static const struct pmcyc_cpu *cpu_of(const struct kobject *kobj)
{
	return per_cpu_ptr(&pmcyc_cpus, number_of(kobj));
}

static enum pmcyc_state state_of(const struct kobject *kobj)
{
	const struct pmcyc_cpu *pc = cpu_of(kobj);
	const enum pmcyc_state state = READ_ONCE(pc->state);

	if (state != PMCYC_STATE_ON)
		return state;
	if (pmcyc_access == PMCYC_ACCESS_FULL || READ_ONCE(pc->health) != PMCYC_STATE_ON)
		smp_call_function_single(number_of(kobj), pmcyc_registers_check, NULL, true);
	return READ_ONCE(pc->health);
}

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", pmcyc_state_name(state_of(kobj)));
}

static ssize_t cause_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", pmcyc_state_cause(state_of(kobj)));
}

static ssize_t holder_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	const struct pmcyc_cpu *pc = cpu_of(kobj);
	ssize_t len;

	spin_lock(&pmcyc_status_lock);
	len = sysfs_emit(buf, "%s\n", pc->state == PMCYC_STATE_TAKEN ? pc->holder : "");
	spin_unlock(&pmcyc_status_lock);
	return len;
}

static ssize_t repairs_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(cpu_of(kobj)->repairs));
}

static struct kobj_attribute enable_attr = __ATTR_RW(enable);
static struct kobj_attribute allow_attr = __ATTR_RW(allow);
static struct kobj_attribute users_attr = __ATTR_RO(users);
static struct kobj_attribute access_attr = __ATTR_RO(access);
static struct kobj_attribute repair_attr = __ATTR_RO(repair);
static struct kobj_attribute state_attr = __ATTR_RO(state);
static struct kobj_attribute cause_attr = __ATTR_RO(cause);
/* Only root may read "holder": it names a process, which hidepid may hide from other users. */
static struct kobj_attribute holder_attr = __ATTR_RO_MODE(holder, 0400);
static struct kobj_attribute repairs_attr = __ATTR_RO(repairs);

static struct attribute *root_attrs[] = {
	&enable_attr.attr, &allow_attr.attr,  &users_attr.attr,
	&access_attr.attr, &repair_attr.attr, NULL,
};

static struct attribute *cpu_attrs[] = {
	&state_attr.attr, &cause_attr.attr, &holder_attr.attr, &repairs_attr.attr, NULL,
};

static const struct attribute_group root_group = { .attrs = root_attrs };
static const struct attribute_group cpu_group = { .attrs = cpu_attrs };

static int add_folder(struct kobject **folder, const char *name, struct kobject *parent,
		      const struct attribute_group *group)
{
	*folder = pmcyc_inject_fault() ? NULL : kobject_create_and_add(name, parent);
	return *folder ? sysfs_create_group(*folder, group) : -ENOMEM;
}

int pmcyc_sysfs_init(void)
{
	int err = add_folder(&root, "pmcyc", kernel_kobj, &root_group);
	unsigned int cpu;
	char name[16];

	for_each_possible_cpu(cpu) {
		if (err)
			break;
		snprintf(name, sizeof(name), "cpu%u", cpu);
		err = add_folder(per_cpu_ptr(&folders, cpu), name, root, &cpu_group);
	}
	if (err)
		pmcyc_sysfs_exit();
	return err;
}

/* kobject_del() waits for reads and writes that are in progress. */
static void remove_folder(struct kobject *folder)
{
	kobject_del(folder);
	kobject_put(folder);
}

void pmcyc_sysfs_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		remove_folder(per_cpu(folders, cpu));
	remove_folder(root);
}
