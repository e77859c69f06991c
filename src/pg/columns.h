/*
 * columns.h
 *	  How the values of each SQL type are stored as integers.
 */
#ifndef GPUQ6_COLUMNS_H
#define GPUQ6_COLUMNS_H

#include "access/attnum.h"
#include "utils/relcache.h"

#include "common/protocol.h"

typedef enum Encoding
{
	ENCODE_PRESENCE, /* of any type: 0, or NULL */
	ENCODE_BOOL,
	ENCODE_INT2,
	ENCODE_INT4,
	ENCODE_INT8,
	ENCODE_FLOAT4, /* the key; see cuda/arith.h */
	ENCODE_FLOAT8,
	ENCODE_DECIMAL,		  /* times 10^scale; each value displays with that scale */
	ENCODE_FREE_DECIMAL,  /* the same; values may display with less... */
	ENCODE_DISPLAY_SCALE, /* ...which this second column records */
	ENCODE_DICTIONARY	  /* of any type: the number of its bytes in a dictionary */
} Encoding;

/* Types of one class can be compared with each other. */
typedef enum TypeClass
{
	CLASS_OTHER, /* pseudo-types */
	CLASS_BOOL,
	CLASS_INTEGER,
	CLASS_NUMERIC,
	CLASS_FLOAT,
	CLASS_MONEY,
	CLASS_TIME, /* dates and timestamps */
	CLASS_TIME_OF_DAY,
	CLASS_CODED /* all that the IR cannot compute with */
} TypeClass;

typedef struct TypeInfo
{
	Oid oid;
	TypeClass class;
	Encoding encoding;
	int64	 min; /* of the finite values of a type that is an integer */
	int64	 max;

} TypeInfo;

/*
 * A column of unconstrained numeric is kept at the greatest scale found in it,
 * up to this one, which is what division usually yields.
 */
#define MAX_FREE_SCALE 20

/* Where rows are hidden, it has this one: what overflows must not depend on them. */
#define CAPPED_SCALE 8

/* The most columns that a query needs to compute with one attribute. */
#define MAX_ATTRIBUTE_COLUMNS 2

/* For the encodings before ENCODE_DECIMAL. */
static pg_attribute_always_inline int64
gpuq6_encode_simple(Encoding encoding, Datum datum)
{
	switch (encoding)
	{
		case ENCODE_BOOL:
			return DatumGetBool(datum);
		case ENCODE_INT2:
			return DatumGetInt16(datum);
		case ENCODE_INT4:
			return DatumGetInt32(datum);
		case ENCODE_INT8:
			return DatumGetInt64(datum);
		case ENCODE_FLOAT4:
			return float4_key(DatumGetFloat4(datum));
		case ENCODE_FLOAT8:
			return float8_key(DatumGetFloat8(datum));
		default:
			return 0;
	}
}

extern const TypeInfo *gpuq6_type_info(Oid type);

extern uint32  gpuq6_datum_bytes(Datum *datum, int16 length, bool by_value,
								 const char **bytes);
extern Datum   gpuq6_bytes_datum(const Strings *strings, uint32 number, int16 length,
								 bool by_value);
extern Strings gpuq6_copy_strings(const Strings *strings);
extern void	  *gpuq6_resize(void *memory, size_t size_bytes);

extern ColumnKey gpuq6_encoded_column(Relation rel, AttrNumber attnum,
									  Encoding encoding);
extern int gpuq6_attribute_columns(Relation rel, AttrNumber attnum, bool hides_rows,
								   ColumnKey *keys);

#endif /* GPUQ6_COLUMNS_H */
