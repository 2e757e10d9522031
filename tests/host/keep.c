// SPDX-License-Identifier: MIT
/* PMCYC_KEEP and PMCYC_HIDE on each kind of value, as C and as C++. The test reads the code. */
#include <pmcyc/bench.h>
#ifdef __aarch64__
#include <arm_neon.h>
#endif
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

#ifdef __cplusplus
#define TESTED extern "C"
#else
#define TESTED
#endif

typedef int wide __attribute__((vector_size(64)));
struct odd {
	char bytes[3];
};
struct large {
	double numbers[40];
};
struct bits {
	unsigned int few : 3;
};
enum colour {
	RED
};

/* Each of these is one subtraction. Without HIDE it is none, and without KEEP too. */
#define IN_REGISTER(name, type, sum)         \
	TESTED void subtracts_##name(type x) \
	{                                    \
		type y = x;                  \
		PMCYC_HIDE(y);               \
		PMCYC_KEEP(sum);             \
	}

IN_REGISTER(long, long, y - x)
IN_REGISTER(float, float, y - x)
IN_REGISTER(double, double, y - x)
IN_REGISTER(pointer, char *, y - x)

#ifdef __aarch64__
IN_REGISTER(neon, uint32x4_t, vsubq_u32(y, x))
IN_REGISTER(half_neon, uint8x8_t, vsub_u8(y, x))
#endif
#ifdef __ARM_FEATURE_SVE
IN_REGISTER(sve, svint32_t, svsub_s32_x(svptrue_b32(), y, x))
#endif

static struct large make_large(double number)
{
	const struct large made = { { number } };

	return made;
}

#define BOTH(type)                        \
	do {                              \
		type x;                   \
		memset(&x, 1, sizeof(x)); \
		PMCYC_HIDE(x);            \
		PMCYC_KEEP(x);            \
	} while (0)

int main(void)
{
	struct large large = make_large(2);
	const struct bits bits = { 1 };
	volatile int changing = 0;
	int array[9] = { 0 }, calls = 0;

	BOTH(wide);
	BOTH(struct odd);
	BOTH(struct large);
	BOTH(long double);
	BOTH(char);
	BOTH(uint64_t);
	BOTH(enum colour);
#ifdef __aarch64__
	BOTH(uint8x16x4_t);
	BOTH(__uint128_t);
#endif
	PMCYC_KEEP(make_large(++calls));
	PMCYC_KEEP(++calls);
	PMCYC_KEEP(array);
	PMCYC_KEEP(make_large);
	PMCYC_KEEP("text");
	PMCYC_KEEP(bits.few);
	PMCYC_KEEP(calls == 2);
	PMCYC_KEEP(changing);
	PMCYC_HIDE(array[calls++]);
	PMCYC_HIDE(large);
#ifdef __cplusplus
	struct unique {
		unique() = default;
		unique(const unique &) = delete;
	} one;

	PMCYC_HIDE(one);
	PMCYC_KEEP(one);
	PMCYC_KEEP(nullptr);
	PMCYC_KEEP([&, calls] { return calls + array[0]; }());
#else
	PMCYC_KEEP((struct odd){ { 1, 2, 3 } });
#endif
	return calls != 3 || large.numbers[0] < 2 || __builtin_constant_p(large.numbers[0] > 1);
}
