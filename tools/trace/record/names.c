// SPDX-License-Identifier: MIT
#include "names.h"

/* A name's number is a hash of its text, so every process computes the same number by itself. */
uint64_t name_number(enum mark_kind kind, const char *text)
{
	const size_t length = text_length(text, NAME_MAX_BYTES - 1);
	const uint64_t number = LOW_BITS(checksum(text, length) + (uint64_t)kind, VALUE_BITS) ?: 1;
	struct message *message;
	uint64_t *pair;

	if (!process)
		return number;
	pair = &channel->announced[number % ANNOUNCED_NAMES & ~UINT64_C(1)];
	if (__atomic_load_n(&pair[0], __ATOMIC_ACQUIRE) == number ||
	    __atomic_load_n(&pair[1], __ATOMIC_ACQUIRE) == number)
		return number;
	message = message_take(MESSAGE_NAME, number, 0);
	if (message) {
		message->note.head.name.kind = kind;
		text_copy(message->note.text, message->note.text + NAME_MAX_BYTES, text);
		message_send(message);
		__atomic_store_n(&pair[pair[0] != 0], number, __ATOMIC_RELEASE);
	}
	return number;
}
