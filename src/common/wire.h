/*
 * wire.h
 *	  The framing of messages.
 *
 * A message is a header and a sequence of arrays, each padded with zeros to a
 * multiple of 8 bytes, so that a reader uses them in place.  The header has a check
 * of its own, since a reader must trust the size before it can wait for the rest.
 */
#ifndef GPUQ6_WIRE_H
#define GPUQ6_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIRE_MAX_BYTES (1u << 30)

typedef struct WireHeader
{
	uint16_t type;
	uint16_t check;		 /* of the type and the size */
	uint32_t size_bytes; /* of the whole message */
	uint64_t checksum;	 /* of the arrays */
} WireHeader;

/* A growing malloc'd buffer.  All zeros is an empty one. */
typedef struct WireWriter
{
	char  *data;
	size_t size_bytes;
	size_t capacity_bytes;
	bool   failed; /* ran out of memory at some point */
} WireWriter;

typedef struct WireReader
{
	const char *data;
	size_t		left_bytes;
	bool		overrun; /* was asked for more than the message holds */
} WireReader;

extern void wire_begin(WireWriter *out, uint32_t type);
extern bool wire_reserve(WireWriter *out, size_t more_bytes);
extern void wire_put_bytes(WireWriter *out, const void *data, size_t size_bytes);
extern bool wire_end(WireWriter *out);
extern void wire_free(WireWriter *out);

extern bool		   wire_header_is_valid(const WireHeader *header);
extern bool		   wire_body_is_intact(const WireHeader *message);
extern WireReader  wire_open(const WireHeader *message);
extern const void *wire_take_bytes(WireReader *in, size_t size_bytes);

#define wire_put(out, array, count) \
	wire_put_bytes(out, array, sizeof(*(array)) * (size_t) (count))

/* Yields NULL from the first overrun on. */
#define wire_take(in, T, count) \
	((const T *) wire_take_bytes(in, sizeof(T) * (size_t) (count)))

#endif /* GPUQ6_WIRE_H */
