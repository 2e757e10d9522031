// SPDX-License-Identifier: MIT
/* vmm CPU: runs a KVM guest that uses its own cycle counter, and fails if that does not advance. */
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include "support.h"

#define MEMORY 0x10000

/* Starts the counter, and then for ever: spins, and stores the count outside its memory. */
__asm__(".pushsection .rodata\n"
	".balign 4\n"
	"guest_code:\n"
	"	mov x0, #0x80000000\n"
	"	msr pmccfiltr_el0, xzr\n"
	"	mov x1, #0x45\n"
	"	msr pmcr_el0, x1\n"
	"	msr pmcntenset_el0, x0\n"
	"1:	mov x1, #0x10000\n"
	"2:	subs x1, x1, #1\n"
	"	b.ne 2b\n"
	"	mrs x1, pmccntr_el0\n"
	"	str x1, [x0]\n"
	"	b 1b\n"
	"guest_end:\n"
	".popsection");
/* Hidden, because the GOT cannot tell two local symbols of a section apart. */
__attribute__((visibility("hidden"))) extern const char guest_code[], guest_end[];

static int create_vcpu(int kvm)
{
	const int vm = ioctl(kvm, KVM_CREATE_VM, 0);
	char *memory =
		mmap(NULL, MEMORY, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = { .memory_size = MEMORY,
						      .userspace_addr = (uintptr_t)memory };
	struct kvm_device_attr pmu = { .group = KVM_ARM_VCPU_PMU_V3_CTRL,
				       .attr = KVM_ARM_VCPU_PMU_V3_INIT };
	struct kvm_vcpu_init init;
	int vcpu;

	require(vm >= 0 && memory != MAP_FAILED);
	memcpy(memory, guest_code, (uintptr_t)guest_end - (uintptr_t)guest_code);
	require(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region) == 0);
	require(ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init) == 0);
	init.features[0] |= 1 << KVM_ARM_VCPU_PMU_V3;
	vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	require(ioctl(vcpu, KVM_ARM_VCPU_INIT, &init) == 0);
	require(ioctl(vcpu, KVM_SET_DEVICE_ATTR, &pmu) == 0);
	return vcpu;
}

int main(int argc, char **argv)
{
	const volatile char *stop = stop_flag();
	const int kvm = open("/dev/kvm", O_RDWR);
	uint64_t last = 0, now;
	struct kvm_run *run;
	long exits = 0;
	int vcpu;

	require(argc == 2 && kvm >= 0);
	pin(number(argv[1]));
	vcpu = create_vcpu(kvm);
	run = mmap(NULL, ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), PROT_READ, MAP_SHARED, vcpu, 0);
	require(run != MAP_FAILED);

	while (!*stop) {
		if (ioctl(vcpu, KVM_RUN, 0) && errno == EINTR)
			continue;
		require(run->exit_reason == KVM_EXIT_MMIO);
		memcpy(&now, run->mmio.data, sizeof(now));
		if (now <= last)
			die("the guest read %lu after %lu", now, last);
		last = now;
		if (++exits == 3)
			ready();
		/* Under -icount, one busy CPU starves the others. */
		usleep(2000);
	}
	return 0;
}
