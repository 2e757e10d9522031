/* SPDX-License-Identifier: MIT */
/* A live table in the top rows of a terminal, while another program writes below it. */
#ifndef TOP_PANE_H
#define TOP_PANE_H

#include <stdbool.h>
#include <stdio.h>

/*
 * If stderr is a terminal that can show a pane, moves the cursor to the last row and returns true.
 */
bool pane_open(void);

/*
 * Draws the writer's output at the top of the terminal, in a single write, and restores the cursor.
 */
void pane_draw(void (*writer)(FILE *out, const void *data), const void *data);

#endif
