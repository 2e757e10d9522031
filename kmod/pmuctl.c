// SPDX-License-Identifier: GPL-2.0-only
/* /dev/pmuctl has the same interface as the PMU module that DPDK's profiling guide refers to. */
#include "module.h"

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#define MAX_WRITE 255

static int set_switch(unsigned int which, bool on)
{
	if (which == PMCYC_PMUCTL_IOC_PMCCNTR)
		return pmcyc_set_enabled(on, false);
	pmcyc_set_timer_access(on);
	return 0;
}

static ssize_t pmuctl_read(struct file *file, char __user *to, size_t len, loff_t *pos)
{
	char text[48];
	const int size = scnprintf(text, sizeof(text), "PMCCNTR=%d\nCNTKCTL EL0 access = %d\n",
				   READ_ONCE(pmcyc_enabled), READ_ONCE(pmcyc_timer_access));

	return simple_read_from_buffer(to, len, pos, text, size);
}

static ssize_t pmuctl_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char text[MAX_WRITE + 1];
	char *value = text;
	const char *name;
	long long number;
	int err;

	if (len > MAX_WRITE)
		return -EINVAL;
	if (copy_from_user(text, from, len))
		return -EFAULT;
	text[len] = '\0';
	/*
	 * Accept trailing NUL bytes, but nothing after them: C programs often write a string with
	 * its terminator, or a padded buffer.
	 */
	if (memchr_inv(text + strlen(text), 0, len - strlen(text)))
		return -EINVAL;

	name = strim(strsep(&value, "="));
	if (!value || kstrtoll(strim(value), 0, &number))
		return -EINVAL;
	if (!strcmp(name, "PMCCNTR"))
		err = set_switch(PMCYC_PMUCTL_IOC_PMCCNTR, number);
	else if (!strcmp(name, "CNTKCTL"))
		err = set_switch(PMCYC_PMUCTL_IOC_CNTKCTL, number);
	else
		err = -EINVAL;
	return err ? err : (ssize_t)len;
}

static long pmuctl_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	int on;

	if (command != PMCYC_PMUCTL_IOC_PMCCNTR && command != PMCYC_PMUCTL_IOC_CNTKCTL)
		return -ENOTTY;
	if (get_user(on, (const int __user *)arg))
		return -EFAULT;
	return set_switch(command, on);
}

static const struct file_operations pmuctl_fops = {
	.owner = THIS_MODULE,
	.read = pmuctl_read,
	.write = pmuctl_write,
	.llseek = default_llseek,
	.unlocked_ioctl = pmuctl_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice pmuctl = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmuctl",
	.mode = 0600,
	.fops = &pmuctl_fops,
};

int pmcyc_pmuctl_init(void)
{
	const int err = misc_register(&pmuctl);

	if (err != -EEXIST)
		return err;
	pr_err("another module offers /dev/pmuctl and would fight over the counter; unload it\n");
	return -EBUSY;
}

void pmcyc_pmuctl_exit(void)
{
	misc_deregister(&pmuctl);
}
