/*
 * wire.c
 *	  The framing of messages.
 *
 * Writing and reading remember a failure, so callers test once, at the end.
 */
#include "common/wire.h"

#include <stdlib.h>
#include <string.h>

#define WIRE_ALIGN 8

static size_t
padded(size_t size_bytes)
{
	return (size_bytes + WIRE_ALIGN - 1) / WIRE_ALIGN * WIRE_ALIGN;
}

/* Starts a message, reusing the buffer. */
void
wire_begin(WireWriter *out, uint32_t type)
{
	WireHeader header = {.type = type};

	out->size_bytes = 0;
	out->failed = false;
	wire_put(out, &header, 1);
}

bool
wire_reserve(WireWriter *out, size_t more_bytes)
{
	size_t needed_bytes = out->size_bytes + more_bytes;
	size_t capacity_bytes = 1024;
	char  *data;

	if (out->data != NULL && needed_bytes <= out->capacity_bytes)
		return true;
	while (capacity_bytes < needed_bytes)
		capacity_bytes *= 2;
	data = needed_bytes <= WIRE_MAX_BYTES ? realloc(out->data, capacity_bytes) : NULL;
	if (data == NULL)
	{
		out->failed = true;
		return false;
	}
	out->data = data;
	out->capacity_bytes = capacity_bytes;
	return true;
}

void
wire_put_bytes(WireWriter *out, const void *data, size_t size_bytes)
{
	if (size_bytes == 0 || !wire_reserve(out, padded(size_bytes)))
		return;
	memcpy(out->data + out->size_bytes, data, size_bytes);
	memset(out->data + out->size_bytes + size_bytes, 0,
		   padded(size_bytes) - size_bytes);
	out->size_bytes += padded(size_bytes);
}

static uint16_t
header_check(const WireHeader *header)
{
	return ~(header->type ^ header->size_bytes ^ header->size_bytes >> 16);
}

/* Fletcher's, on words.  Each word has an odd weight, so a change in one always shows. */
static uint64_t
body_checksum(const WireHeader *message)
{
	const uint64_t *end = (const uint64_t *) message + message->size_bytes / WIRE_ALIGN;
	uint64_t		sum = 0;
	uint64_t		sum_of_sums = 0;

	for (const uint64_t *word = (const uint64_t *) (message + 1); word < end; word++)
	{
		sum += *word;
		sum_of_sums += sum;
	}
	return sum + 2 * sum_of_sums;
}

/* Completes the header.  False if the message could not be built. */
bool
wire_end(WireWriter *out)
{
	WireHeader *header = (WireHeader *) out->data;

	if (out->failed)
		return false;
	header->size_bytes = (uint32_t) out->size_bytes;
	header->check = header_check(header);
	header->checksum = body_checksum(header);
	return true;
}

void
wire_free(WireWriter *out)
{
	free(out->data);
	*out = (WireWriter){0};
}

bool
wire_header_is_valid(const WireHeader *header)
{
	return header->check == header_check(header) &&
		   header->size_bytes >= sizeof(WireHeader) &&
		   header->size_bytes <= WIRE_MAX_BYTES && header->size_bytes % WIRE_ALIGN == 0;
}

/* For this and the next, the message must be whole, with a valid header. */
bool
wire_body_is_intact(const WireHeader *message)
{
	return message->checksum == body_checksum(message);
}

WireReader
wire_open(const WireHeader *message)
{
	return (WireReader){.data = (const char *) (message + 1),
						.left_bytes = message->size_bytes - sizeof(WireHeader)};
}

const void *
wire_take_bytes(WireReader *in, size_t size_bytes)
{
	const char *data = in->data;

	if (in->overrun || size_bytes > in->left_bytes)
	{
		in->overrun = true;
		return NULL;
	}
	in->data += padded(size_bytes);
	in->left_bytes -= padded(size_bytes);
	return data;
}
