// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/pmcyc lets a program check that it can read the counter. While the device is open, the
 * module stays loaded, and access can be turned off only by force.
 */
#include "module.h"

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/uaccess.h>

static int check_cpu(unsigned int cpu)
{
	switch (READ_ONCE(per_cpu(pmcyc_cpus, cpu).state)) {
	case PMCYC_STATE_ON:
	case PMCYC_STATE_OFFLINE: /* the CPU will be served when it comes online */
		return 0;
	case PMCYC_STATE_EXCLUDED:
		return -ENXIO;
	case PMCYC_STATE_TAKEN:
		return -EBUSY;
	default:
		return -ENODEV;
	}
}

/*
 * Returns 0 if the calling thread can read the counter on this CPU. If access was lost, this also
 * repairs it, which needs no kprobe. Reading the PMU's registers is slow in a guest, so unless
 * "always_look" is set, they are read only if they may have been tampered with.
 */
static int check_this_cpu(bool always_look)
{
	const struct pmcyc_cpu *pc;
	int err = 0;

	local_irq_disable();
	pc = this_cpu_ptr(&pmcyc_cpus);
	if (always_look || pmcyc_access == PMCYC_ACCESS_FULL || pc->health != PMCYC_STATE_ON)
		pmcyc_registers_check(NULL);
	if (!pmcyc_rule_admits_current())
		err = -EACCES;
	else if (pc->counting && pc->health != PMCYC_STATE_ON)
		err = -EIO;
	else if (pc->counting)
		pmcyc_access_repair();
	else if (!READ_ONCE(pmcyc_enabled))
		err = -EPERM;
	else
		err = check_cpu(smp_processor_id()) ?: -EBUSY;
	local_irq_enable();
	return err;
}

/*
 * Checks every online CPU that the calling thread may run on. pmcyc_status_lock orders this check
 * against pmcyc_set_enabled(), which tests pmcyc_users under that lock before it turns access off.
 */
static int check_affinity(void)
{
	unsigned int cpu;
	int err = check_this_cpu(true);

	if (err == -EACCES || err == -EIO)
		return err;
	spin_lock(&pmcyc_status_lock);
	err = pmcyc_enabled ? 0 : -EPERM;
	spin_unlock(&pmcyc_status_lock);
	for_each_cpu_and(cpu, &current->cpus_mask, cpu_online_mask) {
		if (!err)
			err = check_cpu(cpu);
	}
	return err;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case PMCYC_IOC_CHECK_CPU:
		return check_this_cpu(false);
	case PMCYC_IOC_CHECK_AFFINITY:
		return check_affinity();
	case PMCYC_IOC_GET_ID:
		return put_user((uintptr_t)file->private_data, (u64 __user *)argument);
	case PMCYC_IOC_CHECK_THREAD_PAGE:
		return pmcyc_thread_pages_offered() ? 0 : -EOPNOTSUPP;
	case PMCYC_IOC_TRACK_DELAYS:
		return pmcyc_thread_page_track_delays();
	default:
		return -ENOTTY;
	}
}

static int device_open(struct inode *inode, struct file *file)
{
	static atomic_long_t last_id;

	if (!pmcyc_rule_admits_current())
		return -EACCES;
	file->private_data = (void *)atomic_long_inc_return(&last_id);
	atomic_inc(&pmcyc_users);
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	atomic_dec(&pmcyc_users);
	return 0;
}

/*
 * A mapping at PMCYC_THREAD_PAGE_OFFSET gets the calling thread's page, and a mapping at any other
 * offset is empty. Both kinds hold a reference to the file, and so keep the module loaded.
 */
static int device_mmap(struct file *file, struct vm_area_struct *area)
{
	if (area->vm_pgoff == PMCYC_THREAD_PAGE_OFFSET >> PAGE_SHIFT)
		return pmcyc_rule_admits_current() ? pmcyc_thread_page_map(area) : -EACCES;
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.mmap = device_mmap,
	.unlocked_ioctl = device_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmcyc",
	.mode = 0444,
	.fops = &device_fops,
};

int pmcyc_device_init(void)
{
	return misc_register(&device);
}

void pmcyc_device_exit(void)
{
	misc_deregister(&device);
}
