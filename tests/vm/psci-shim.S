/* SPDX-License-Identifier: MIT */
/* A tiny EL2 "firmware" that gives QEMU's virt machine what its own PSCI lacks: CPU_SUSPEND that really
 * resumes at the entry point (so Linux runs cpu_resume) with the PMU state lost, and SYSTEM_SUSPEND ("deep").
 * Linux follows at +2 MiB, runs at EL1 and its SMCs trap to us; the rest of PSCI goes on to QEMU. GICv2 only. */
_start:	b	boot
	.long	0
	.quad	0, 0x5000000, 0xa, 0, 0, 0	/* arm64 Image header: offset, size, flags */
	.ascii	"ARM\x64"
	.long	0
boot:	adr	x1, _start
	add	x1, x1, #0x200000
to_el1:	adr	x9, vectors			/* enter x1 at EL1 with x0, MMU off */
	msr	vbar_el2, x9
	mov	x9, #0x80080000			/* RW | TSC: trap the kernel's SMCs */
	msr	hcr_el2, x9
	mov	x9, #3
	msr	cnthctl_el2, x9
	msr	cntvoff_el2, xzr
	mrs	x9, midr_el1
	msr	vpidr_el2, x9
	mrs	x9, mpidr_el1
	msr	vmpidr_el2, x9
	mov	x9, #0x33ff
	msr	cptr_el2, x9
	mrs	x9, pmcr_el0
	ubfx	x9, x9, #11, #5
	msr	mdcr_el2, x9
	ldr	x9, =0x30d00800
	msr	sctlr_el1, x9
	msr	elr_el2, x1
	mov	x9, #0x3c5
	msr	spsr_el2, x9
	mov	x1, xzr
	mov	x2, xzr
	mov	x3, xzr
	eret
second:	mov	x1, x0
	mov	x0, xzr
	b	to_el1
call:	mrs	x9, elr_el2
	add	x9, x9, #4
	msr	elr_el2, x9
	ldr	w9, =0xc4000001
	cmp	w0, w9
	b.eq	cpu_suspend
	ldr	w9, =0xc400000e
	cmp	w0, w9
	b.eq	system_suspend
	ldr	w10, =0x8400000a		/* PSCI_FEATURES(SYSTEM_SUSPEND) */
	cmp	w0, w10
	ccmp	w1, w9, #0, eq
	b.eq	success
	ldr	w9, =0xc4000003			/* CPU_ON: start the core in the shim */
	cmp	w0, w9
	b.ne	1f
	mov	x3, x2
	adr	x2, second
1:	smc	#0
	eret
cpu_suspend:
	tbnz	x1, #16, 1f
	wfi					/* retention */
success: mov	x0, xzr
	eret
1:	mov	x1, x2
	mov	x2, x3
system_suspend:
	wfi
	mov	x9, #6				/* the core was off: the PMU forgot everything */
	msr	pmcr_el0, x9
	mov	w9, #-1
	msr	pmcntenclr_el0, x9
	msr	pmintenclr_el1, x9
	msr	pmccfiltr_el0, xzr
	mov	x0, x2
	b	to_el1
	.ltorg
	.balign	2048
vectors: .skip	0x400
	b	call
