/* SPDX-License-Identifier: MIT */
/*
 * The implementation of PMCYC_KEEP and PMCYC_HIDE. Each value stays in the kind of register that
 * its type normally uses, so the macros add no instructions.
 */
#ifndef PMCYC_IMPL_KEEP_H
#define PMCYC_IMPL_KEEP_H

#include "base.h"

#define PMCYC_IN_MEMORY_ 0
#define PMCYC_IN_INTEGER_REGISTER_ 1
#define PMCYC_IN_VECTOR_REGISTER_ 2

#if defined(__aarch64__) && defined(__ARM_FP)
#define PMCYC_VECTOR_ "w"
#define PMCYC_VECTOR_BYTES_ 16
#elif defined(__x86_64__) && defined(__AVX__)
#define PMCYC_VECTOR_ "x"
#define PMCYC_VECTOR_BYTES_ 32
#elif defined(__x86_64__) && defined(__SSE2__)
#define PMCYC_VECTOR_ "x"
#define PMCYC_VECTOR_BYTES_ 16
#else
#define PMCYC_VECTOR_ "r"
#define PMCYC_VECTOR_BYTES_ 0
#endif

/* If a constraint allows either a register or memory, clang chooses memory. */
#ifdef __clang__
#define PMCYC_INTEGER_ "r"
#else
#define PMCYC_INTEGER_ "r,m"
#endif

/*
 * "kind" comes from __builtin_classify_type(). It is 1 to 5 for integers and pointers, 8 for
 * floating-point types, and -1 or 19 for vectors.
 */
#define PMCYC_PLACE_(kind, size)                                                        \
	((kind) >= 1 && (kind) <= 5 && (size) <= 8 ? PMCYC_IN_INTEGER_REGISTER_ :       \
	 ((kind) == 8 ? (size) <= 8 : ((kind) == -1 || (kind) == 19) && (size) >= 8) && \
			 (size) <= PMCYC_VECTOR_BYTES_ ?                                \
						     PMCYC_IN_VECTOR_REGISTER_ :        \
						     PMCYC_IN_MEMORY_)

/* sizeof cannot be applied to SVE vectors, so they are recognised by their types. */
#ifdef __ARM_FEATURE_SVE
#define PMCYC_IS_SVE_(same, type)                                                             \
	(same(type, __SVInt8_t) || same(type, __SVInt16_t) || same(type, __SVInt32_t) ||      \
	 same(type, __SVInt64_t) || same(type, __SVUint8_t) || same(type, __SVUint16_t) ||    \
	 same(type, __SVUint32_t) || same(type, __SVUint64_t) || same(type, __SVFloat16_t) || \
	 same(type, __SVFloat32_t) || same(type, __SVFloat64_t))
#else
#define PMCYC_IS_SVE_(same, type) 0
#endif

#ifdef __cplusplus
/* clang-format off */
extern "C++" {
template <int> struct pmcyc_place_ {};

template <class T, bool = PMCYC_IS_SVE_(__is_same, T)> struct pmcyc_place_of_ {
	typedef pmcyc_place_<PMCYC_IN_VECTOR_REGISTER_> type;
};

/* A class may have no default constructor. */
template <class T, bool = __is_class(T) || __is_union(T)> struct pmcyc_kind_of_ {
	static const int value = 0;
};

template <class T> struct pmcyc_kind_of_<T, false> {
	static const int value = __is_enum(T) ? 1 : __builtin_classify_type(T());
};

template <class T, size_t count> struct pmcyc_kind_of_<T[count], false> {
	static const int value = 0;
};

template <class T> struct pmcyc_place_of_<T, false> {
	typedef pmcyc_place_<PMCYC_PLACE_(pmcyc_kind_of_<T>::value, sizeof(T))> type;
};

#define PMCYC_FOR_PLACE_(place, kept, hidden)                                              \
	template <class T> PMCYC_INLINE_ void pmcyc_keep_in_(const T &value, pmcyc_place_<place>) \
	{                                                                                  \
		__asm__ __volatile__("" : : kept(value) : "memory");                       \
	}                                                                                  \
	template <class T> PMCYC_INLINE_ void pmcyc_hide_in_(T &variable, pmcyc_place_<place>) \
	{                                                                                  \
		__asm__ __volatile__("" : "+" hidden(variable));                           \
	}

PMCYC_FOR_PLACE_(PMCYC_IN_MEMORY_, "m", "m")
PMCYC_FOR_PLACE_(PMCYC_IN_INTEGER_REGISTER_, PMCYC_INTEGER_, "r")
PMCYC_FOR_PLACE_(PMCYC_IN_VECTOR_REGISTER_, PMCYC_VECTOR_, PMCYC_VECTOR_)

template <class T> PMCYC_INLINE_ void pmcyc_keep_value_(const T &value)
{
	pmcyc_keep_in_(value, typename pmcyc_place_of_<T>::type());
}

/* This overload also takes arrays and functions, which decay to pointers. */
template <class T> PMCYC_INLINE_ void pmcyc_keep_value_(T *pointer)
{
	__asm__ __volatile__("" : : PMCYC_INTEGER_(pointer) : "memory");
}

template <class T> PMCYC_INLINE_ void pmcyc_hide_variable_(T &variable)
{
	pmcyc_hide_in_(variable, typename pmcyc_place_of_<T>::type());
}
}
/* clang-format on */

#define PMCYC_KEEP_(value) pmcyc_keep_value_(value)
#define PMCYC_HIDE_(variable) pmcyc_hide_variable_(variable)

#else

/* The comma operator turns an array or a function into a pointer, and a bit field into a number. */
#define PMCYC_TYPE_(value) __typeof__((void)0, value)
#define PMCYC_HOLDS_SVE_(value) PMCYC_IS_SVE_(__builtin_types_compatible_p, PMCYC_TYPE_(value))
#define PMCYC_SIZED_(value) __builtin_choose_expr(PMCYC_HOLDS_SVE_(value), 0.0, value)
#define PMCYC_PLACE_OF_(value)                                     \
	PMCYC_PLACE_(__builtin_classify_type(PMCYC_SIZED_(value)), \
		     sizeof(PMCYC_TYPE_(PMCYC_SIZED_(value))))

/* Each branch below must compile, so the two that are not taken get a dummy. */
#define PMCYC_IF_IN_(place, value, dummy) \
	__builtin_choose_expr((int)pmcyc_where_ == (place), value, dummy)

#define PMCYC_KEEP_(value)                                                                      \
	do {                                                                                    \
		enum {                                                                          \
			pmcyc_where_ = __extension__ PMCYC_PLACE_OF_(value)                     \
		};                                                                              \
		if (pmcyc_where_ == PMCYC_IN_INTEGER_REGISTER_)                                 \
			__asm__ __volatile__(""                                                 \
					     :                                                  \
					     : PMCYC_INTEGER_(PMCYC_IF_IN_(                     \
						     PMCYC_IN_INTEGER_REGISTER_, value, 0L))    \
					     : "memory");                                       \
		else if (pmcyc_where_ == PMCYC_IN_VECTOR_REGISTER_)                             \
			__asm__ __volatile__(""                                                 \
					     :                                                  \
					     : PMCYC_VECTOR_(PMCYC_IF_IN_(                      \
						     PMCYC_IN_VECTOR_REGISTER_, value, 0.0))    \
					     : "memory");                                       \
		else                                                                            \
			__asm__ __volatile__(""                                                 \
					     :                                                  \
					     : "m,r"(PMCYC_IF_IN_(PMCYC_IN_MEMORY_, value, 0L)) \
					     : "memory");                                       \
	} while (0)

#define PMCYC_HIDE_(variable)                                                                      \
	do {                                                                                       \
		enum {                                                                             \
			pmcyc_where_ = __extension__ PMCYC_PLACE_OF_(variable)                     \
		};                                                                                 \
		long pmcyc_integer_ = 0;                                                           \
		double pmcyc_float_ = 0;                                                           \
		if (pmcyc_where_ == PMCYC_IN_INTEGER_REGISTER_)                                    \
			__asm__ __volatile__(""                                                    \
					     : "+r"(PMCYC_IF_IN_(PMCYC_IN_INTEGER_REGISTER_,       \
								 variable, pmcyc_integer_)));      \
		else if (pmcyc_where_ == PMCYC_IN_VECTOR_REGISTER_)                                \
			__asm__ __volatile__(                                                      \
				""                                                                 \
				: "+" PMCYC_VECTOR_(PMCYC_IF_IN_(PMCYC_IN_VECTOR_REGISTER_,        \
								 variable, pmcyc_float_)));        \
		else                                                                               \
			__asm__ __volatile__(                                                      \
				""                                                                 \
				: "+m"(PMCYC_IF_IN_(PMCYC_IN_MEMORY_, variable, pmcyc_integer_))); \
	} while (0)

#endif

#endif
