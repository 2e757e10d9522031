/* SPDX-License-Identifier: MIT */
/* A live table in the top rows of a terminal, while another program writes below it. */
#ifndef TOP_PANE_H
#define TOP_PANE_H

#include <stdbool.h>
#include <stdio.h>

/* If stderr is a terminal that can have one, moves the cursor to the last row, and returns true. */
bool pane_open(void);

/* Draws what the writer puts out, in one write, and leaves the cursor where it was. */
void pane_draw(void (*writer)(FILE *out, const void *data), const void *data);

#endif
