// SPDX-License-Identifier: GPL-2.0-only
/*
 * Adds up, in a thread's page, what has kept that thread from running: each interrupt, each task
 * that had the CPU while the thread waited for it, and its own sleep.
 *
 * thread_page.c makes these calls from its tracepoints, with interrupts off. The page is written
 * only by the CPU that runs the thread, or is about to.
 */
#include "module.h"

#include <linux/cred.h>
#include <linux/interrupt.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <asm/arch_timer.h>

/* If more tasks than this take a turn during one wait, the earlier ones are not named. */
#define TURNS 32

#define NO_CPU (-1)
#define NO_IRQ_NUMBER (-1)

/* The tasks that last ran on a CPU. They are noted only while a tracked thread waits for that CPU. */
struct cpu_history {
	atomic_t waiters;
	unsigned long count;
	struct turn {
		u64 ended_at;
		struct pmcyc_task_label task;
	} turns[TURNS];
};

static DEFINE_PER_CPU(struct cpu_history, histories);

/* The generic timer, as user space reads it. */
static u64 read_ticks(void)
{
	return __arch_counter_get_cntvct_stable();
}

/* Returns the entry for a cause. If all are taken, it reuses the one that has been unchanged for longest. */
static struct pmcyc_delay *entry_for(struct pmcyc_delay_tracker *tracker, enum pmcyc_cause cause,
				     int irq, const char *name)
{
	struct pmcyc_thread_page *page = tracker->page;
	struct pmcyc_delay *entry, *oldest = page->delays;

	for (entry = page->delays; entry < page->delays + page->delay_count; entry++) {
		if (entry->cause == cause && entry->irq == irq &&
		    !strncmp(entry->name, name, sizeof(entry->name) - 1))
			return entry;
		if (entry->changed_at < oldest->changed_at)
			oldest = entry;
	}
	if (page->delay_count < PMCYC_DELAYS)
		WRITE_ONCE(page->delay_count, page->delay_count + 1);
	else
		entry = oldest;
	*entry = (struct pmcyc_delay){ .serial = entry->serial + 1, .cause = cause, .irq = irq };
	strscpy(entry->name, name, sizeof(entry->name));
	return entry;
}

static void charge(struct pmcyc_delay_tracker *tracker, enum pmcyc_cause cause, int irq,
		   const char *name, u64 from, u64 until)
{
	struct pmcyc_delay *entry;

	if ((s64)(until - from) <= 0)
		return;
	entry = entry_for(tracker, cause, irq, name);
	entry->ticks += until - from;
	entry->changed_at = ++tracker->page->delay_changes;
	tracker->charged += until - from;
}

void pmcyc_delays_start(struct pmcyc_delay_tracker *tracker, struct pmcyc_thread_page *page)
{
	if (tracker->page)
		return;
	tracker->waits_on = NO_CPU;
	tracker->page = page;
	entry_for(tracker, PMCYC_CAUSE_ASLEEP, NO_IRQ_NUMBER, "");
}

static void begin_waiting(struct pmcyc_delay_tracker *tracker, int cpu, u64 now)
{
	tracker->waits_on = cpu;
	tracker->waits_since = now;
	atomic_inc(&per_cpu(histories, cpu).waiters);
}

void pmcyc_delays_end_wait(struct pmcyc_delay_tracker *tracker)
{
	if (tracker->page && tracker->waits_on != NO_CPU)
		atomic_dec(&per_cpu(histories, tracker->waits_on).waiters);
	tracker->waits_on = NO_CPU;
}

static void label_task(struct pmcyc_task_label *label, struct task_struct *task)
{
	label->owner = task_uid(task);
	label->tgid = task_tgid_nr(task);
	label->pid_namespace = task_active_pid_ns(task);
	label->is_idle = is_idle_task(task);
	label->is_kernel_thread = task->flags & PF_KTHREAD;
	memcpy(label->name, task->comm, sizeof(label->name));
	label->name[sizeof(label->name) - 1] = '\0';
}

static bool sees_all_tasks(struct task_struct *thread)
{
	const struct cred *cred;
	bool is_admin;

	rcu_read_lock();
	cred = __task_cred(thread);
	is_admin = cred->user_ns == &init_user_ns && cap_raised(cred->cap_effective, CAP_SYS_ADMIN);
	rcu_read_unlock();
	return is_admin;
}

/*
 * Another user's task, or one in another container, is named only to root. The thread can read its
 * own page, so its present credentials decide, whoever opened the device.
 */
static const char *name_to_show(const struct pmcyc_task_label *task, struct task_struct *thread)
{
	if (task->is_idle)
		return PMCYC_NAME_IDLE;
	if (task->tgid == task_tgid_nr(thread) || sees_all_tasks(thread))
		return task->name;
	if (task->is_kernel_thread)
		return PMCYC_NAME_KERNEL_THREAD;
	if (!uid_eq(task->owner, task_uid(thread)))
		return PMCYC_NAME_OTHER_USER;
	/* A task that has exited no longer has a namespace, so its container is unknown. */
	if (!task->pid_namespace)
		return "";
	return task->pid_namespace == task_active_pid_ns(thread) ? task->name :
								   PMCYC_NAME_OTHER_USER;
}

/* Call it at every context switch, before the two functions below. */
void pmcyc_delays_note_turn(struct task_struct *prev)
{
	struct cpu_history *history = this_cpu_ptr(&histories);
	struct turn *turn = &history->turns[history->count % TURNS];

	if (!atomic_read(&history->waiters))
		return;
	turn->ended_at = read_ticks();
	label_task(&turn->task, prev);
	WRITE_ONCE(history->count, history->count + 1);
}

void pmcyc_delays_switch_out(struct pmcyc_delay_tracker *tracker, bool runnable,
			     struct task_struct *next, u64 cycles)
{
	tracker->left_at = read_ticks();
	tracker->left_at_cycles = cycles;
	tracker->raised_softirqs = 0;
	tracker->is_asleep = !runnable;
	tracker->was_preempted = runnable;
	if (!runnable)
		return;
	begin_waiting(tracker, smp_processor_id(), tracker->left_at);
	label_task(&tracker->preempted_by, next);
	tracker->turns_at_preemption = this_cpu_ptr(&histories)->count;
}

/* This runs on any CPU. The lock of the thread's run queue orders it against the thread's switches. */
void pmcyc_delays_wake(struct pmcyc_delay_tracker *tracker, int cpu)
{
	if (!tracker->is_asleep)
		return;
	tracker->is_asleep = false;
	begin_waiting(tracker, cpu, read_ticks());
}

/* Charges the wait to the tasks that ran during it, from the last back. Returns the end of the part that is left. */
static u64 charge_turns(struct pmcyc_delay_tracker *tracker, struct task_struct *thread, u64 until)
{
	const struct cpu_history *history = this_cpu_ptr(&histories);
	unsigned long back;

	for (back = 1; back < TURNS && until > tracker->waits_since; back++) {
		const struct turn *turn = &history->turns[(history->count - back) % TURNS];
		const u64 began = history->turns[(history->count - back - 1) % TURNS].ended_at;
		const u64 from = max(began, tracker->waits_since);

		charge(tracker, PMCYC_CAUSE_TASK, NO_IRQ_NUMBER, name_to_show(&turn->task, thread),
		       from, until);
		until = from;
	}
	return until;
}

static void charge_wait(struct pmcyc_delay_tracker *tracker, struct task_struct *thread, u64 until)
{
	const unsigned long turns = READ_ONCE(per_cpu(histories, tracker->waits_on).count);
	const char *name = "";

	/* If the thread has moved, its rival is known only if that task still has the old CPU. */
	if (tracker->waits_on == smp_processor_id())
		until = charge_turns(tracker, thread, until);
	else if (tracker->was_preempted && turns == tracker->turns_at_preemption)
		name = name_to_show(&tracker->preempted_by, thread);
	charge(tracker, PMCYC_CAUSE_TASK, NO_IRQ_NUMBER, name, tracker->waits_since, until);
}

void pmcyc_delays_switch_in(struct pmcyc_delay_tracker *tracker, struct task_struct *thread,
			    u64 cycles)
{
	struct pmcyc_thread_page *page = tracker->page;
	const bool has_waited = tracker->waits_on != NO_CPU;
	const u64 now = read_ticks();

	charge(tracker, PMCYC_CAUSE_ASLEEP, NO_IRQ_NUMBER, "", tracker->left_at,
	       has_waited ? tracker->waits_since : now);
	if (has_waited)
		charge_wait(tracker, thread, now);
	pmcyc_delays_end_wait(tracker);
	tracker->is_asleep = false;
	if (cycles && tracker->left_at_cycles)
		page->away_cycles += cycles - tracker->left_at_cycles;
	else
		page->uncounted_switches++;
}

/* A pseudo-NMI may have interrupted charge(), so its time is left with whatever it interrupted. */
void pmcyc_delays_handler_entry(struct pmcyc_delay_tracker *tracker)
{
	if (in_nmi())
		return;
	tracker->handler_start = read_ticks();
	tracker->ipi_reason = NULL;
	tracker->softirqs_at_entry = local_softirq_pending();
}

void pmcyc_delays_handler_exit(struct pmcyc_delay_tracker *tracker, int irq, const char *name)
{
	if (in_nmi() || !tracker->handler_start)
		return;
	tracker->raised_softirqs |= local_softirq_pending() & ~tracker->softirqs_at_entry;
	/* Every kind of IPI has a handler that is named "IPI". The reason says which kind it is. */
	if (tracker->ipi_reason) {
		irq = NO_IRQ_NUMBER;
		name = tracker->ipi_reason;
	}
	charge(tracker, PMCYC_CAUSE_INTERRUPT, irq, name ?: "", tracker->handler_start,
	       read_ticks());
}

/*
 * A softirq that runs during a system call may be that call's own work, as a send to the loopback
 * device is. So during a system call, it counts as an interrupt only if a handler raised it.
 */
void pmcyc_delays_softirq_entry(struct pmcyc_delay_tracker *tracker, unsigned int vector)
{
	tracker->in_softirq =
		!in_syscall(task_pt_regs(current)) || tracker->raised_softirqs & BIT(vector);
	tracker->raised_softirqs &= ~BIT(vector);
	tracker->softirq_start = read_ticks() - tracker->charged;
}

void pmcyc_delays_softirq_exit(struct pmcyc_delay_tracker *tracker, unsigned int vector)
{
	static const char *const names[NR_SOFTIRQS] = {
		[HI_SOFTIRQ] = "HI softirq",	       [TIMER_SOFTIRQ] = "TIMER softirq",
		[NET_TX_SOFTIRQ] = "NET_TX softirq",   [NET_RX_SOFTIRQ] = "NET_RX softirq",
		[BLOCK_SOFTIRQ] = "BLOCK softirq",     [IRQ_POLL_SOFTIRQ] = "IRQ_POLL softirq",
		[TASKLET_SOFTIRQ] = "TASKLET softirq", [SCHED_SOFTIRQ] = "SCHED softirq",
		[HRTIMER_SOFTIRQ] = "HRTIMER softirq", [RCU_SOFTIRQ] = "RCU softirq",
	};

	/* Both ends leave out all that has been charged, such as a handler that ran within the softirq. */
	if (tracker->in_softirq && vector < NR_SOFTIRQS)
		charge(tracker, PMCYC_CAUSE_INTERRUPT, NO_IRQ_NUMBER, names[vector] ?: "softirq",
		       tracker->softirq_start, read_ticks() - tracker->charged);
	tracker->in_softirq = false;
}
