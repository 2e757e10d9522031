/* SPDX-License-Identifier: MIT */
/* Why pmcyc dpdk has no figures, or not all, and what to do. */
#ifndef DPDK_ADVICE_H
#define DPDK_ADVICE_H

#include "lib/dpdk/reader.h"

/* Exits if the command cannot be measured. */
void dpdk_check_command(const char *command);

/* Says, once, each thing that the application has met. Returns whether there has been none. */
bool dpdk_tell_events(const struct dpdk_reader *reader);

/* After the application has ended with no poll seen, and no such event. */
void dpdk_tell_why_nothing(const struct dpdk_reader *reader);

#endif
