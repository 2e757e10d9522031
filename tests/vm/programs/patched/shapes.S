/* SPDX-License-Identifier: MIT */
/* Functions that begin in every way, in a library whose pages are guarded by BTI. */
	.arch armv8.5-a+sve
	.macro function name
	.globl \name
	.protected \name
	.type \name, %function
\name:
	.endm
	.macro end name
	.size \name, . - \name
	.endm

	.text
	.balign 16
literal: .quad 0xfffffffff0000007, 9

/* Each takes a number and gives one. Only all_shapes calls them, so they need no landing pad. */
function shape_ret;	ret; end shape_ret
function shape_jump;	b shape_plain; end shape_jump
function shape_plain;	add x0, x0, 3; ret; end shape_plain
function shape_adr;	adr x1, literal; ldr x1, [x1, 8]; add x0, x0, x1; ret; end shape_adr
function shape_adrp;	adrp x16, literal; ldr x1, [x16, :lo12:literal]; add x0, x0, x1; ret; end shape_adrp
function shape_ldr_x;	ldr x17, literal; add x0, x0, x17; ret; end shape_ldr_x
function shape_ldr_w;	ldr w1, literal; add x0, x0, x1; ret; end shape_ldr_w
function shape_ldrsw;	ldrsw x1, literal; eor x0, x0, x1; ret; end shape_ldrsw
function shape_ldr_s;	ldr s1, literal; fmov x1, d1; add x0, x0, x1; ret; end shape_ldr_s
function shape_ldr_d;	ldr d16, literal; fmov x1, d16; add x0, x0, x1; ret; end shape_ldr_d
function shape_ldr_q;	ldr q31, literal; mov x1, v31.d[1]; add x0, x0, x1; ret; end shape_ldr_q
function shape_prfm;	prfm pldl1keep, literal; add x0, x0, 1; ret; end shape_prfm
function shape_cbz;	cbz x2, 1f; add x0, x0, 5; 1: add x0, x0, 1; ret; end shape_cbz
function shape_tbnz;	tbnz x2, 0, 1f; add x0, x0, 7; 1: add x0, x0, 1; ret; end shape_tbnz
function shape_flags;	b.eq 1f; add x0, x0, 11; 1: add x0, x0, 1; ret; end shape_flags
function shape_signed;	paciasp; str x30, [sp, -16]!; bl shape_plain; ldr x30, [sp], 16; autiasp; ret; end shape_signed
function shape_retab;	pacibsp; adr x1, literal; ldr x1, [x1]; add x0, x0, x1; retab; end shape_retab
function shape_pad_signed; bti c; paciasp; add x0, x0, 2; autiasp; b shape_jump; end shape_pad_signed

/* These are refused. */
function shape_loop;	subs x3, x3, 1; add x0, x0, 1; b.ne shape_loop; ret; end shape_loop
function shape_pad_loop; bti c; 1: subs x3, x3, 1; b.ge 1b; ret; end shape_pad_loop
function shape_caller;	mov x1, x30; xpaclri; adr x3, all_shapes; sub x3, x30, x3; add x0, x0, x3; ret x1; end shape_caller
function shape_strips;	mov x1, x30; xpaci x1; adr x3, all_shapes; sub x3, x1, x3; add x0, x0, x3; ret; end shape_strips
function shape_copies;	adr x3, all_shapes; sub x3, x30, x3; add x0, x0, x3; ret; end shape_copies
function shape_to_caller; b shape_caller; end shape_to_caller
function shape_exclusive; ldxr x1, [sp]; clrex; ret; end shape_exclusive

/* uint64_t all_shapes(uint64_t choice) */
function all_shapes
	paciasp
	stp x19, x30, [sp, -16]!
	mov x19, x0
	.irp name, ret, jump, plain, adr, adrp, ldr_x, ldr_w, ldrsw, ldr_s, ldr_d, ldr_q, prfm, cbz, tbnz, flags, signed, retab, pad_signed, loop, pad_loop, caller, strips, copies, to_caller, exclusive
	add x0, x0, x0, lsl 3
	mov x2, x19
	mov x3, 4
	cmp x19, 0
	bl shape_\name
	.endr
	ldp x19, x30, [sp], 16
	autiasp
	ret
end all_shapes

/* An indirect call of it is a fault, as long as the page is guarded. */
function no_landing_pad; mov x0, 1; ret; end no_landing_pad

/* It sleeps, so that its end takes the recorder's slow path. It keeps all registers but SVE's. */
function naps
	stp x0, x1, [sp, -48]!
	str x8, [sp, 32]
	mov x1, 1000
	stp xzr, x1, [sp, 16]
	add x0, sp, 16
	mov x1, 0
	mov x8, 101
	svc 0
	ldr x8, [sp, 32]
	ldp x0, x1, [sp], 48
	ret
end naps

function touches_nothing; nop; ret; end touches_nothing

/* keep_registers(const uint64_t in[86], uint64_t out[86]): x0 to x18, flags, FPSR, FPCR, v0 to v31. */
	.macro each_scalar do
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18
	\do x\n, [x19, 8 * \n]
	.endr
	.endm
	.macro each_of_32 do, prefix
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	.ifc \prefix, q
	\do q\n, [x19, 176 + 16 * \n]
	.else
	\do z\n, [x19, \n, mul vl]
	.endif
	.endr
	.endm
	.macro open_frame
	bti c
	stp x19, x20, [sp, -96]!
	str x30, [sp, 16]
	stp d8, d9, [sp, 32]; stp d10, d11, [sp, 48]; stp d12, d13, [sp, 64]; stp d14, d15, [sp, 80]
	mov x19, x0
	mov x20, x1
	.endm
	.macro close_frame
	ldp d8, d9, [sp, 32]; ldp d10, d11, [sp, 48]; ldp d12, d13, [sp, 64]; ldp d14, d15, [sp, 80]
	ldr x30, [sp, 16]
	ldp x19, x20, [sp], 96
	ret
	.endm
function keep_registers
	open_frame
	ldr x0, [x19, 152]; msr nzcv, x0
	ldr x0, [x19, 160]; msr fpsr, x0
	ldr x0, [x19, 168]; msr fpcr, x0
	each_of_32 ldr, q
	each_scalar ldr
	bl touches_nothing
	bl naps
	bl touches_nothing
	mov x19, x20
	each_scalar str
	each_of_32 str, q
	mrs x0, nzcv; str x0, [x19, 152]
	mrs x0, fpsr; str x0, [x19, 160]
	mrs x0, fpcr; str x0, [x19, 168]
	msr fpcr, xzr
	close_frame
end keep_registers

/* keep_sve(const char *in, char *out): z0 to z31, and then p0 to p15. Returns the bytes. */
	.macro each_predicate do
	addvl x19, x19, 16
	addvl x19, x19, 16
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	\do p\n, [x19, \n, mul vl]
	.endr
	.endm
function keep_sve
	open_frame
	each_of_32 ldr, z
	each_predicate ldr
	bl touches_nothing
	mov x19, x20
	each_of_32 str, z
	each_predicate str
	rdvl x0, 17
	lsl x0, x0, 1
	close_frame
end keep_sve

	.section .note.gnu.property, "a"
	.balign 8
	.word 4, 16, 5
	.asciz "GNU"
	.word 0xc0000000, 4, 3, 0
	.section .note.GNU-stack, "", %progbits
