/*
 * columns.c
 *	  How the values of each SQL type are stored as integers.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "fmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/columns.h"
#include "pg/decimal.h"
#include "pg/visibility.h"

static const TypeInfo types[] = {
	{BOOLOID, CLASS_BOOL, ENCODE_BOOL},
	{INT2OID, CLASS_INTEGER, ENCODE_INT2, PG_INT16_MIN, PG_INT16_MAX},
	{INT4OID, CLASS_INTEGER, ENCODE_INT4, PG_INT32_MIN, PG_INT32_MAX},
	{INT8OID, CLASS_INTEGER, ENCODE_INT8, PG_INT64_MIN, PG_INT64_MAX},
	{NUMERICOID, CLASS_NUMERIC, ENCODE_DECIMAL},
	{FLOAT4OID, CLASS_FLOAT, ENCODE_FLOAT4},
	{FLOAT8OID, CLASS_FLOAT, ENCODE_FLOAT8},
	{MONEYOID, CLASS_MONEY, ENCODE_INT8, PG_INT64_MIN, PG_INT64_MAX},
	{TIMEOID, CLASS_TIME_OF_DAY, ENCODE_INT8, 0, USECS_PER_DAY},
	{DATEOID, CLASS_TIME, ENCODE_INT4, DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE,
	 DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1},
	{TIMESTAMPOID, CLASS_TIME, ENCODE_INT8, MIN_TIMESTAMP, END_TIMESTAMP - 1},
	{TIMESTAMPTZOID, CLASS_TIME, ENCODE_INT8, MIN_TIMESTAMP, END_TIMESTAMP - 1},
};

/* A domain is its base type. */
const TypeInfo *
gpuq6_type_info(Oid type)
{
	TypeInfo *info;

	if (type >= FirstGenbkiObjectId)
		type = getBaseType(type);
	for (size_t i = 0; i < lengthof(types); i++)
	{
		if (types[i].oid == type)
			return &types[i];
	}

	info = palloc(sizeof(TypeInfo));
	*info = (TypeInfo){type, CLASS_CODED, ENCODE_DICTIONARY};

	if (get_typtype(type) == TYPTYPE_PSEUDO)
		*info = (TypeInfo){type, CLASS_OTHER, ENCODE_PRESENCE};
	return info;
}

/*
 * The bytes that a dictionary has for a value: those in a tuple, without a header. They
 * may lie in *datum, which is replaced if it is toasted.
 */
uint32
gpuq6_datum_bytes(Datum *datum, int16 length, bool by_value, const char **bytes)
{
	if (length > 0)
	{
		*bytes = by_value ? (const char *) datum : DatumGetPointer(*datum);
		return length;
	}
	*datum = PointerGetDatum(PG_DETOAST_DATUM_PACKED(*datum));
	*bytes = VARDATA_ANY(DatumGetPointer(*datum));
	return VARSIZE_ANY_EXHDR(DatumGetPointer(*datum));
}

/* The reverse. */
Datum
gpuq6_bytes_datum(const Strings *strings, uint32 number, int16 length, bool by_value)
{
	uint32 size_bytes = strings_length(strings, number);
	uint32 header_bytes = length > 0 ? 0 : VARHDRSZ;
	char  *copy = palloc(header_bytes + Max(size_bytes, (uint32) Max(length, 0)));

	memcpy(copy + header_bytes, strings_at(strings, number), size_bytes);
	if (header_bytes > 0)
		SET_VARSIZE(copy, header_bytes + size_bytes);
	return fetch_att(copy, by_value, length);
}

Strings
gpuq6_copy_strings(const Strings *strings)
{
	size_t offsets_bytes = (strings->count + (size_t) 1) * sizeof(uint64_t);

	return (Strings){
		strings->count, memcpy(palloc(offsets_bytes), strings->offsets, offsets_bytes),
		memcpy(palloc(strings_size(strings)), strings->bytes, strings_size(strings))};
}

/* As realloc(), in the current memory context. */
void *
gpuq6_resize(void *memory, size_t size_bytes)
{
	return memory == NULL ? palloc(size_bytes) : repalloc(memory, size_bytes);
}

ColumnKey
gpuq6_encoded_column(Relation rel, AttrNumber attnum, Encoding encoding)
{
	ColumnKey key = gpuq6_column_key(rel, attnum);

	key.encoding = encoding;
	if (encoding == ENCODE_DICTIONARY)
		key.dictionary = (DictionaryKey){RelationGetRelid(rel), attnum};
	return key;
}

/* Fills in the keys of the columns that store an attribute, and counts them. */
int
gpuq6_attribute_columns(Relation rel, AttrNumber attnum, bool hides_rows,
						ColumnKey *keys)
{
	Oid	  type = TupleDescAttr(RelationGetDescr(rel), attnum - 1)->atttypid;
	int32 typmod;

	keys[0] = gpuq6_encoded_column(rel, attnum, gpuq6_type_info(type)->encoding);
	if (keys[0].encoding != ENCODE_DECIMAL)
		return 1;

	typmod = keys[0].typmod;
	(void) getBaseTypeAndTypmod(keys[0].type, &typmod);
	if (typmod >= (int32) VARHDRSZ)
	{
		keys[0].scale = Max(gpuq6_typmod_scale(typmod), 0);
		return 1;
	}
	keys[0].is_capped = hides_rows;
	keys[1] = keys[0];
	keys[0].scale = hides_rows ? CAPPED_SCALE : 0;
	keys[0].encoding = ENCODE_FREE_DECIMAL;
	keys[1].encoding = ENCODE_DISPLAY_SCALE;
	return 2;
}
