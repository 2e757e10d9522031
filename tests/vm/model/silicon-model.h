/* SPDX-License-Identifier: MIT */
/*
 * Makes QEMU's cores behave as real ones do: an instruction is one cycle at any
 * speed, a governor changes the speed with the load, cores differ, the counter
 * stops in WFI, and reading the timer is slow.
 *
 * softmmu/icount.c includes this. It needs -icount shift=2,sleep=off, and takes
 * its settings from the environment: Documentation/model.md lists them.
 */
enum {
	SILICON_CPUS = 64,
	SILICON_CHARGED_NS = 4, /* what QEMU itself adds to the time for an instruction */
	SILICON_WANDER_STEPS = 64 /* in each period of the wander */
};

static struct silicon_core {
	double min_ghz, max_ghz;
	double chosen_ghz; /* by the governor */
	double ghz; /* that, after throttling and wander */
	double read_cycles;
	double cycles, busy_ns, loaded_since;
	uint64_t instructions;
} silicon_cores[SILICON_CPUS];

static struct {
	double period_ns, steps, stall_ns;
	double wander, wander_period_ns;
	double throttle_ghz, throttle_after_ns, throttle_for_ns;
	double decided_at, next_change, fraction_ns;
} silicon;

uint64_t silicon_cycles(int cpu);
uint64_t silicon_instructions(int cpu);
void silicon_read_counter(void);
void silicon_read_timer(void);

/* One of the numbers in a setting such as "500-1500,500-2000". */
static double silicon_setting(const char *name, int index, double otherwise)
{
	char *text = getenv(name);
	double value = otherwise;

	for (; index >= 0 && text && *text; index--) {
		value = strtod(text, &text);
		text += *text != '\0';
	}
	return index < 0 ? value : otherwise;
}

static void __attribute__((constructor)) silicon_init(void)
{
	struct silicon_core core = { .min_ghz = 1, .max_ghz = 1 };

	for (int i = 0; i < SILICON_CPUS; i++) {
		core.min_ghz = silicon_setting("SILICON_MHZ", 2 * i, 1000 * core.min_ghz) / 1000;
		core.max_ghz =
			silicon_setting("SILICON_MHZ", 2 * i + 1, 1000 * core.max_ghz) / 1000;
		core.read_cycles = silicon_setting("SILICON_READ", i, core.read_cycles);
		core.ghz = core.chosen_ghz = core.min_ghz;
		silicon_cores[i] = core;
	}
	silicon.period_ns = 1e3 * silicon_setting("SILICON_PERIOD", 0, 10000);
	silicon.steps = silicon_setting("SILICON_STEPS", 0, 1);
	silicon.stall_ns = silicon_setting("SILICON_STALL", 0, 0);
	silicon.wander = silicon_setting("SILICON_WANDER", 0, 0) / 1e6;
	silicon.wander_period_ns = 1e3 * silicon_setting("SILICON_WANDER", 1, 10000);
	silicon.throttle_ghz = silicon_setting("SILICON_THROTTLE", 0, INFINITY) / 1000;
	silicon.throttle_after_ns = 1e3 * silicon_setting("SILICON_THROTTLE", 1, 0);
	silicon.throttle_for_ns = 1e3 * silicon_setting("SILICON_THROTTLE", 2, INFINITY);
}

/* A step up if the core was busy for over half the period, else straight down. */
static void silicon_govern(struct silicon_core *core, double now)
{
	const double step = (core->max_ghz - core->min_ghz) / silicon.steps;

	if (core->busy_ns > (now - silicon.decided_at) / 2) {
		core->chosen_ghz = fmin(core->chosen_ghz + step, core->max_ghz);
	} else {
		core->chosen_ghz = core->min_ghz;
		core->loaded_since = now;
	}
	core->busy_ns = 0;
}

static double silicon_throttled_ghz(const struct silicon_core *core, double now)
{
	const double round_ns = silicon.throttle_after_ns + silicon.throttle_for_ns;
	const bool hot = fmod(now - core->loaded_since, round_ns) >= silicon.throttle_after_ns;

	return hot ? fmin(core->chosen_ghz, silicon.throttle_ghz) : core->chosen_ghz;
}

/* Sets each core's speed, which then holds until silicon.next_change. */
static void silicon_set_speeds(double now)
{
	const bool decide = now - silicon.decided_at >= silicon.period_ns - 1;
	const double phase = fmod(now / silicon.wander_period_ns, 1);
	const double triangle = 4 * fabs(phase - 0.5) - 1;
	CPUState *cpu;

	CPU_FOREACH(cpu) {
		struct silicon_core *core = &silicon_cores[cpu->cpu_index];

		if (decide)
			silicon_govern(core, now);
		core->ghz = silicon_throttled_ghz(core, now) * (1 + silicon.wander * triangle);
	}
	if (decide)
		silicon.decided_at = now;
	silicon.next_change = silicon.decided_at + silicon.period_ns;
	if (silicon.wander > 0)
		silicon.next_change = fmin(silicon.next_change,
					   now + silicon.wander_period_ns / SILICON_WANDER_STEPS);
}

/* CPUs take turns in QEMU. One that waits for its turn counts as busy. */
static void silicon_pass_time(const CPUState *running, double cycles, double ns)
{
	CPUState *cpu;

	CPU_FOREACH(cpu) {
		struct silicon_core *core = &silicon_cores[cpu->cpu_index];

		if (cpu == running || !cpu->halted) {
			core->cycles += cpu == running ? cycles : ns * core->ghz;
			core->busy_ns += ns;
		}
	}
}

/* The running CPU has spent these cycles, for which QEMU has charged charged_ns. */
static void silicon_spend(const CPUState *running, int64_t cycles, int64_t charged_ns)
{
	const struct silicon_core *own = &silicon_cores[running->cpu_index];
	const double start = (double)(timers_state.qemu_icount_bias - charged_ns +
				      SILICON_CHARGED_NS * timers_state.qemu_icount);
	double ns = silicon.fraction_ns;

	/* In parts, or each change of speed would wait for a read of the timer or the counter. */
	while (cycles > 0) {
		int64_t part;

		if (start + ns >= silicon.next_change)
			silicon_set_speeds(start + ns);
		part = (int64_t)fmin((double)cycles,
				     (silicon.next_change - start - ns) * own->ghz + 1);
		silicon_pass_time(running, (double)part, (double)part / own->ghz);
		ns += (double)part / own->ghz;
		cycles -= part;
	}
	silicon.fraction_ns = ns - floor(ns);
	qatomic_set_i64(&timers_state.qemu_icount_bias,
			timers_state.qemu_icount_bias + (int64_t)ns - charged_ns);
}

static void silicon_executed(const CPUState *cpu, int64_t instructions)
{
	silicon_cores[cpu->cpu_index].instructions += instructions;
	silicon_spend(cpu, instructions, SILICON_CHARGED_NS * instructions);
}

/* Here and below, icount_get_raw() accounts for the instructions that have run so far. */
uint64_t silicon_cycles(int cpu)
{
	icount_get_raw();
	return (uint64_t)silicon_cores[cpu].cycles;
}

uint64_t silicon_instructions(int cpu)
{
	icount_get_raw();
	return silicon_cores[cpu].instructions;
}

void silicon_read_counter(void)
{
	if (current_cpu) {
		icount_get_raw();
		silicon_spend(current_cpu,
			      (int64_t)silicon_cores[current_cpu->cpu_index].read_cycles, 0);
	}
}

void silicon_read_timer(void)
{
	static uint32_t random = 1;

	if (current_cpu && silicon.stall_ns > 0) {
		double ns;

		random = random * 1664525 + 1013904223;
		ns = silicon.stall_ns * (1 + (random >> 16) / 131072.0);
		icount_get_raw();
		silicon_spend(current_cpu,
			      (int64_t)(ns * silicon_cores[current_cpu->cpu_index].ghz), 0);
	}
}
