/*
 * columns.c
 *	  How the values of each SQL type are stored as integers.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "utils/lsyscache.h"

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
	{DATEOID, CLASS_TIME, ENCODE_INT4, DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE,
	 DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1},
	{TIMESTAMPOID, CLASS_TIME, ENCODE_INT8, MIN_TIMESTAMP, END_TIMESTAMP - 1},
	{TIMESTAMPTZOID, CLASS_TIME, ENCODE_INT8, MIN_TIMESTAMP, END_TIMESTAMP - 1},
};

/* A domain is its base type. */
const TypeInfo *
gpuq6_type_info(Oid type)
{
	static const TypeInfo other = {InvalidOid, CLASS_OTHER, ENCODE_PRESENCE};

	if (type >= FirstGenbkiObjectId)
		type = getBaseType(type);
	for (size_t i = 0; i < lengthof(types); i++)
	{
		if (types[i].oid == type)
			return &types[i];
	}
	return &other;
}

/* Fills in the keys of the columns that store an attribute, and counts them. */
int
gpuq6_attribute_columns(Relation rel, AttrNumber attnum, ColumnKey *keys)
{
	int32 typmod;

	keys[0] = gpuq6_column_key(rel, attnum);
	keys[0].encoding = gpuq6_type_info(keys[0].type)->encoding;
	if (keys[0].encoding != ENCODE_DECIMAL)
		return 1;

	typmod = keys[0].typmod;
	(void) getBaseTypeAndTypmod(keys[0].type, &typmod);
	if (typmod >= (int32) VARHDRSZ)
	{
		keys[0].scale = gpuq6_typmod_display_scale(typmod);
		return 1;
	}
	keys[1] = keys[0];
	keys[0].encoding = ENCODE_FREE_DECIMAL;
	keys[1].encoding = ENCODE_DISPLAY_SCALE;
	return 2;
}
