// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each thread can map a read-only page, in which the module counts that thread's context switches
 * and interrupts. A clock (a struct pmcyc_clock in user space) can then detect both with one load.
 * If the thread asks for it, delays.c also records how much time each of them cost.
 *
 * A page for each CPU would be simpler, but would let one user see the interrupts of another. For
 * the same reason, a forked child does not inherit the mapping, and counting ends at exec.
 */
#include "module.h"

#include <linux/hashtable.h>
#include <linux/interrupt.h>
#include <linux/kref.h>
#include <linux/mm.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <asm/sysreg.h>

/* With 4,096 buckets, a lookup stays short for the thousands of threads of a large server. */
#define BUCKET_BITS 12

struct watched_thread {
	struct hlist_node node;
	/* The entry holds a reference to the task, so no other task can reuse this address. */
	struct task_struct *task;
	/*
	 * The address space in which the page is mapped. It is only compared, never dereferenced.
	 */
	const struct mm_struct *mm;
	struct pmcyc_thread_page *page;
	struct kref mappings;
	struct rcu_head rcu;

	/* Written by the thread's own CPU, with interrupts off. */
	bool ended; /* the thread has left the address space, by exit or exec */
	unsigned int handler_depth; /* a pseudo-NMI can nest inside another handler */
	u64 handler_start; /* the cycle counter at the entry of the outermost handler */
	struct pmcyc_delay_tracker delays;
};

static_assert(sizeof(struct pmcyc_thread_page) <= SZ_4K);

/* The tracepoint probes read this table under RCU. Changing it requires threads_lock. */
static DEFINE_HASHTABLE(threads, BUCKET_BITS);
static DEFINE_MUTEX(threads_lock);
static bool hooked;

static void add_events(struct watched_thread *thread, u64 events)
{
	WRITE_ONCE(thread->page->events, thread->page->events + events);
}

/*
 * Returns the entry of a task that is running on this CPU, or NULL if the task has none. The caller
 * must have interrupts off.
 */
static struct watched_thread *find_running(const struct task_struct *task)
{
	struct watched_thread *thread;

	hash_for_each_possible_rcu_notrace(threads, thread, node, (unsigned long)task) {
		if (thread->task != task || thread->ended)
			continue;
		if (thread->mm == task->mm)
			return thread;
		/*
		 * The thread has exited or called exec. Change "events" one last time, so that
		 * another thread that takes over the clock notices, and asks for its own page.
		 */
		thread->ended = true;
		add_events(thread, PMCYC_ONE_SWITCH);
	}
	return NULL;
}

/*
 * Returns a task's delay tracker, or NULL if the task has not asked for delay tracking. The task
 * need not be running.
 */
static struct pmcyc_delay_tracker *find_tracker(const struct task_struct *task)
{
	struct watched_thread *thread;

	hash_for_each_possible_rcu_notrace(threads, thread, node, (unsigned long)task) {
		if (thread->task == task && !thread->ended && thread->delays.page)
			return &thread->delays;
	}
	return NULL;
}

/*
 * Counts a context switch in the running thread's page, which makes the thread's clocks check with
 * /dev/pmcyc again. The caller must have interrupts off.
 */
void pmcyc_thread_page_invalidate(void)
{
	struct watched_thread *thread = find_running(current);

	if (thread)
		add_events(thread, PMCYC_ONE_SWITCH);
}

/* Reads the cycle counter. Returns 0 if the module's event is not on PMCCNTR. */
static u64 read_cycles(void)
{
	return __this_cpu_read(pmcyc_cpus.counting) ? read_sysreg(pmccntr_el0) : 0;
}

static void on_switch(PMCYC_SWITCH_PARAMETERS)
{
	struct watched_thread *leaving = find_running(prev);
	struct pmcyc_delay_tracker *coming = find_tracker(next);

	pmcyc_delays_note_turn(prev);
	if (leaving)
		add_events(leaving, PMCYC_ONE_SWITCH);
	if (leaving && leaving->delays.page)
		pmcyc_delays_switch_out(&leaving->delays, preempt || task_is_running(prev), next,
					read_cycles());
	if (coming)
		pmcyc_delays_switch_in(coming, next, read_cycles());
}

static void on_wakeup(void *unused, struct task_struct *task)
{
	struct pmcyc_delay_tracker *tracker = find_tracker(task);

	if (tracker)
		pmcyc_delays_wake(tracker, task_cpu(task));
}

static void on_handler_entry(void *unused, int irq, struct irqaction *action)
{
	struct watched_thread *thread = find_running(current);

	if (!thread)
		return;
	if (!thread->handler_depth++) {
		thread->handler_start = read_cycles();
		if (thread->delays.page)
			pmcyc_delays_handler_entry(&thread->delays);
	}
	WRITE_ONCE(thread->page->interrupts, thread->page->interrupts + 1);
	WRITE_ONCE(thread->page->last_irq, irq);
	add_events(thread, 1);
}

static void on_handler_exit(void *unused, int irq, struct irqaction *action, int result)
{
	struct watched_thread *thread = find_running(current);
	u64 now;

	if (!thread || !thread->handler_depth || --thread->handler_depth)
		return;
	if (thread->delays.page)
		pmcyc_delays_handler_exit(&thread->delays, irq, action->name);
	now = read_cycles();
	if (thread->handler_start && now > thread->handler_start)
		WRITE_ONCE(thread->page->handler_cycles,
			   thread->page->handler_cycles + now - thread->handler_start);
}

static void on_ipi_entry(void *unused, const char *reason)
{
	struct pmcyc_delay_tracker *tracker = find_tracker(current);

	if (tracker && !in_nmi())
		tracker->ipi_reason = reason;
}

static void on_softirq_entry(void *unused, unsigned int vector)
{
	struct pmcyc_delay_tracker *tracker;
	unsigned long flags;

	local_irq_save(flags);
	tracker = find_tracker(current);
	if (tracker)
		pmcyc_delays_softirq_entry(tracker, vector);
	local_irq_restore(flags);
}

static void on_softirq_exit(void *unused, unsigned int vector)
{
	struct pmcyc_delay_tracker *tracker;
	unsigned long flags;

	local_irq_save(flags);
	tracker = find_tracker(current);
	if (tracker)
		pmcyc_delays_softirq_exit(tracker, vector);
	local_irq_restore(flags);
}

static struct pmcyc_hook hooks[] = {
	{ "sched_switch", on_switch },		 { "sched_wakeup", on_wakeup },
	{ "ipi_entry", on_ipi_entry },		 { "softirq_entry", on_softirq_entry },
	{ "softirq_exit", on_softirq_exit },	 { "irq_handler_entry", on_handler_entry },
	{ "irq_handler_exit", on_handler_exit }, {},
};

static void free_thread(struct rcu_head *rcu)
{
	struct watched_thread *thread = container_of(rcu, struct watched_thread, rcu);

	pmcyc_delays_end_wait(&thread->delays);
	put_task_struct(thread->task);
	free_page((unsigned long)thread->page);
	kfree(thread);
}

static void remove_thread(struct kref *mappings)
{
	struct watched_thread *thread = container_of(mappings, struct watched_thread, mappings);

	lockdep_assert_held(&threads_lock);
	hash_del_rcu(&thread->node);
	call_rcu(&thread->rcu, free_thread);
}

static void put_thread(struct watched_thread *thread)
{
	mutex_lock(&threads_lock);
	kref_put(&thread->mappings, remove_thread);
	mutex_unlock(&threads_lock);
}

static struct watched_thread *add_current_thread(void)
{
	struct watched_thread *thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);

	lockdep_assert_held(&threads_lock);
	if (!thread)
		return NULL;
	thread->page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!thread->page) {
		kfree(thread);
		return NULL;
	}
	thread->page->last_irq = -1;
	thread->task = get_task_struct(current);
	thread->mm = current->mm;
	kref_init(&thread->mappings);
	hash_add_rcu(threads, &thread->node, (unsigned long)current);
	return thread;
}

/*
 * Returns a reference to the calling thread's entry, and creates the entry if there is none. All of
 * a thread's clocks therefore share one page. Returns NULL if memory runs out.
 */
static struct watched_thread *get_current_thread(void)
{
	struct watched_thread *thread;

	mutex_lock(&threads_lock);
	local_irq_disable();
	thread = find_running(current);
	local_irq_enable();
	if (thread)
		kref_get(&thread->mappings);
	else
		thread = add_current_thread();
	mutex_unlock(&threads_lock);
	return thread;
}

/* mremap() copies a mapping before it removes the old one, so the copy needs its own reference. */
static void mapping_opened(struct vm_area_struct *area)
{
	struct watched_thread *thread = area->vm_private_data;

	kref_get(&thread->mappings);
}

static void mapping_closed(struct vm_area_struct *area)
{
	put_thread(area->vm_private_data);
}

static const struct vm_operations_struct mapping_operations = {
	.open = mapping_opened,
	.close = mapping_closed,
};

bool pmcyc_thread_pages_offered(void)
{
	return hooked;
}

/* Maps the calling thread's page. Fails with EOPNOTSUPP, EINVAL, EPERM or ENOMEM. */
int pmcyc_thread_page_map(struct vm_area_struct *area)
{
	struct watched_thread *thread;
	int err;

	if (!hooked)
		return -EOPNOTSUPP;
	if (vma_pages(area) != 1)
		return -EINVAL;
	if (area->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;
	thread = get_current_thread();
	if (!thread)
		return -ENOMEM;

	/* remap_pfn_range() sets VM_IO, which prevents madvise() from clearing VM_DONTCOPY. */
	pmcyc_change_vm_flags(area, VM_DONTCOPY, VM_MAYWRITE | VM_MAYEXEC);
	err = remap_pfn_range(area, area->vm_start, page_to_pfn(virt_to_page(thread->page)),
			      PAGE_SIZE, vm_get_page_prot(area->vm_flags));
	if (err) {
		put_thread(thread);
		return err;
	}
	area->vm_private_data = thread;
	area->vm_ops = &mapping_operations;
	return 0;
}

/* Starts to track the calling thread's delays. Fails with ENOENT if the thread has no page. */
int pmcyc_thread_page_track_delays(void)
{
	struct watched_thread *thread;

	local_irq_disable();
	thread = find_running(current);
	if (thread)
		pmcyc_delays_start(&thread->delays, thread->page);
	local_irq_enable();
	return thread ? 0 : -ENOENT;
}

/*
 * The tracepoints stay hooked until unloading, because hooking one interrupts every CPU,
 * isolated CPUs too. On a kernel without tracepoints, clocks work without a page.
 */
int pmcyc_thread_pages_init(void)
{
	const int err = pmcyc_tracepoints_hook(hooks);

	hooked = !err;
	return err == -EOPNOTSUPP ? 0 : err;
}

/* No page can still be mapped here, because each mapping keeps the module loaded. */
void pmcyc_thread_pages_exit(void)
{
	pmcyc_tracepoints_unhook(hooks);
	rcu_barrier();
}
