/* SPDX-License-Identifier: MIT */
/* Translates an event's name into the type and config to request from perf. */
#ifndef PMCYC_IMPL_EVENT_NAMES_H
#define PMCYC_IMPL_EVENT_NAMES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../types/pmu.h"
#include "event_tables.h"
#include "pmu_list.h"

/* Normalises a character for comparing names: converts it to lower case, and "-" to "_". */
static inline int pmcyc_fold_(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter == '-' ? '_' : letter;
}

PMCYC_API_ int pmcyc_same_event_name(const char *a, const char *b)
{
	for (; *a && pmcyc_fold_(*a) == pmcyc_fold_(*b); a++)
		b++;
	return !*a && !*b;
}

PMCYC_API_ struct pmcyc_event_id pmcyc_event_by_code(uint32_t code)
{
	const struct pmcyc_event_id id = { PMCYC_TYPE_RAW, (int32_t)code, code };

	return id;
}

PMCYC_API_ size_t pmcyc_event_name_distance(const char *a, const char *b)
{
	const size_t columns = strlen(b) < PMCYC_EVENT_NAME_MAX ? strlen(b) : PMCYC_EVENT_NAME_MAX;
	size_t row[PMCYC_EVENT_NAME_MAX + 1] = { 0 };

	for (size_t j = 0; j <= columns; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < PMCYC_EVENT_NAME_MAX; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < columns; j++) {
			const size_t change = diagonal + (pmcyc_fold_(a[i]) != pmcyc_fold_(b[j]));
			const size_t add_or_drop = (row[j] < row[j + 1] ? row[j] : row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = change < add_or_drop ? change : add_or_drop;
		}
	}
	return row[columns];
}

/* Parses a code such as r11 or 0x11. Returns the code, -ERANGE, or -ENOENT for other text. */
static inline int32_t pmcyc_raw_code_(const char *text, size_t length)
{
	const char *const digits = "0123456789abcdef";
	size_t at = length && pmcyc_fold_(text[0]) == 'r';
	int32_t code = 0;

	if (length > at + 1 && text[at] == '0' && pmcyc_fold_(text[at + 1]) == 'x')
		at += 2;
	if (!at || at == length)
		return -ENOENT;
	for (; at < length; at++) {
		const char *digit = (const char *)memchr(digits, pmcyc_fold_(text[at]), 16);

		if (!digit)
			return -ENOENT;
		code = code > 0xffff ? code : code * 16 + (int32_t)(digit - digits);
	}
	return code > 0xffff ? -ERANGE : code;
}

PMCYC_API_ const char *pmcyc_known_event(size_t index, struct pmcyc_event_id *id)
{
	const struct pmcyc_generic_ *generic = pmcyc_generics_();
	uint32_t code = 0;

	for (; generic->name && index; index--)
		generic++;
	if (generic->name) {
		const struct pmcyc_event_id found = { generic->type, generic->code,
						      generic->config };

		*id = found;
		return generic->name;
	}
	for (; pmcyc_common_event_name(code) && index; index--)
		code = pmcyc_next_common_(code);
	*id = pmcyc_event_by_code(code);
	return pmcyc_common_event_name(code);
}

PMCYC_API_ int pmcyc_event_by_name(const char *name, struct pmcyc_event_id *id)
{
	const int32_t raw = pmcyc_raw_code_(name, strlen(name));
	const char *known;

	for (size_t i = 0; (known = pmcyc_known_event(i, id)) != NULL; i++) {
		if (pmcyc_same_event_name(name, known))
			return 0;
	}
	*id = pmcyc_event_by_code(raw < 0 ? 0 : (uint32_t)raw);
	return raw < 0 ? raw : 0;
}

PMCYC_API_ int pmcyc_find_pmus(struct pmcyc_pmu pmus[PMCYC_MAX_PMUS])
{
	return pmcyc_list_pmus_(pmus);
}

/* The core tells the kernel which common events it has, and sysfs lists just those. */
PMCYC_API_ enum pmcyc_support pmcyc_pmu_has(const struct pmcyc_pmu *pmu, uint32_t code)
{
	const char *name = pmcyc_common_event_name(code);

	if (!name)
		return PMCYC_UNVERIFIED;
	if (pmcyc_is_apples_(pmu->name))
		return PMCYC_UNSUPPORTED;
	/* Code 0 is sw_incr, which user space has no way to increment. */
	if (code == PMCYC_CODE_CYCLES ||
	    (code && pmcyc_pmu_number_(pmu->name, "events", name) >= 0))
		return PMCYC_SUPPORTED;
	return PMCYC_UNSUPPORTED;
}

PMCYC_API_ enum pmcyc_support pmcyc_event_for_pmu(const struct pmcyc_event_id *id,
						  const struct pmcyc_pmu *pmu,
						  struct pmcyc_event_id *request)
{
	const enum pmcyc_support support =
		pmu && id->code >= 0 ? pmcyc_pmu_has(pmu, (uint32_t)id->code) : PMCYC_UNSUPPORTED;
	const int is_raw = id->type == PMCYC_TYPE_RAW;

	*request = *id;
	if (support != PMCYC_UNSUPPORTED) {
		request->type = pmu->type;
		request->config = (uint64_t)id->code;
	}
	/* The kernel refuses a generic event that it has no code for. */
	return is_raw ? support : PMCYC_SUPPORTED;
}

PMCYC_API_ int pmcyc_is_no_such_event(int err)
{
	return err == -ENOENT || err == -EOPNOTSUPP || err == -EINVAL || err == -ENODEV;
}

PMCYC_API_ struct pmcyc_scaled pmcyc_scale_count(struct pmcyc_event_totals first,
						 struct pmcyc_event_totals last)
{
	const double count = last.count > first.count ? (double)(last.count - first.count) : 0;
	const double enabled = (double)(int64_t)(last.enabled - first.enabled);
	const double running = (double)(int64_t)(last.running - first.running);
	struct pmcyc_scaled scaled = { 0, 0 };

	if (running > 0) {
		scaled.count = running < enabled ? count * (enabled / running) : count;
		scaled.share = running < enabled ? running / enabled : 1;
	}
	return scaled;
}

#endif
