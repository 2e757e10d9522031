// SPDX-License-Identifier: MIT
/* The commands pmcyc enable and pmcyc disable. */
#include <errno.h>
#include <pmcyc/uapi.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "lib/base/file.h"

static void write_switch(const char *name, const char *word)
{
	const int err = write_setting(PMCYC_SYSFS "/enable", word);

	if (!err)
		return;
	if (err == -ENOENT)
		fail("the module is not loaded; pmcyc status says how to load it");
	if (err == -EACCES)
		fail("only root can switch access: sudo pmcyc %s", name);
	if (err == -EBUSY)
		fail("the counter is in use by %lld open clock(s); end their programs (sudo fuser -v %s), or use --force",
		     read_number(1, PMCYC_SYSFS "/users"), PMCYC_DEVICE);
	fail("cannot write %s/enable: %s", PMCYC_SYSFS, strerror(-err));
}

/* Returns whether, after the switch, the counter is available on every CPU that should have it. */
static bool switch_and_show(const struct command *command, int argc, char **argv,
			    const struct option *options, const char *word)
{
	bool json = false;
	int option;

	while ((option = next_option(command, argc, argv, options)) != -1) {
		if (option == 'f')
			word = "force-off";
		else
			json = true;
	}
	write_switch(command->name, word);

	return show_status(json);
}

static int enable(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' }, { 0 } };

	return switch_and_show(&enable_command, argc, argv, options, "1") ? EXIT_SUCCESS :
									    EXIT_FAILURE;
}

static int disable(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "force", no_argument, NULL, 'f' },
		{ 0 },
	};

	switch_and_show(&disable_command, argc, argv, options, "0");
	return EXIT_SUCCESS;
}

const struct command enable_command = {
	.name = "enable",
	.summary = "Turn access on, and restore the counter's settings",
	.options = "  --json  print the new status as JSON\n",
	.run = enable,
};

const struct command disable_command = {
	.name = "disable",
	.summary = "Turn access off, and give the counter back to perf",
	.options = "  --force  even while it is in use; bare reads then get SIGILL\n"
		   "  --json   print the new status as JSON\n",
	.run = disable,
};
