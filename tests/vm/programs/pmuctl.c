// SPDX-License-Identifier: MIT
/* A client of /dev/pmuctl that knows only the original's interface. */
#include <sys/ioctl.h>

#include "support.h"

struct request {
	int enable;
};

/* ioctl NUMBER VALUE, on a read-only descriptor. Prints errno. */
static void call(char **args)
{
	struct request request = { args[1] ? (int)number(args[1]) : 0 };
	const int fd = open("/dev/pmuctl", O_RDONLY);

	require(fd >= 0);
	printf("%d\n", ioctl(fd, number(args[0]), args[1] ? &request : NULL) ? errno : 0);
}

/* write: standard input, in one call. Prints errno. */
static void send(char **args)
{
	static char text[8192];
	const size_t size = fread(text, 1, sizeof(text), stdin);
	const int fd = open("/dev/pmuctl", O_WRONLY);
	const ssize_t written = write(fd, text, size);

	(void)args;
	require(fd >= 0 && (written < 0 || (size_t)written == size));
	printf("%d\n", written < 0 ? errno : 0);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = { { "ioctl", call },
						{ "write", send },
						{ NULL, NULL } };

	(void)argc;
	return run_scenario(list, argv);
}
