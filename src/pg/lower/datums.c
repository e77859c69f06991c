/*
 * datums.c
 *	  Values that PostgreSQL has computed, as the elements of an array.
 *
 * One that cannot be held gets no code, and so faults only if a row gets there.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "fmgr.h"

#include "pg/decimal.h"
#include "pg/lower/datums.h"

/* Of the values in a pool; further ones fault. */
#define MAX_POOL_BYTES (256 << 20)

/* A longer numeric has no code anyway. */
#define MAX_NUMERIC_BYTES 64

/* A value of a coded type needs a pool, and any other may have one. */
void
gpuq6_datums_init(DatumTable *table, const TypeInfo *type, Codebook *pool, uint32 count)
{
	*table = (DatumTable){.type = type, .pool = pool};
	gpuq6_vector_init(&table->values, false);
	gpuq6_vector_reserve(&table->values, count);
	if (type->class == CLASS_NUMERIC && pool == NULL)
		table->numerics = palloc0(count * sizeof(Datum));
}

void
gpuq6_datums_set(DatumTable *table, uint32 row, NullableDatum datum)
{
	const TypeInfo *type = table->type;

	if (datum.isnull)
		gpuq6_vector_mark(&table->values, row, MARK_NULL);
	else if (table->pool != NULL
				 ? table->pool->pool.capacity_bytes > MAX_POOL_BYTES
				 : type->class == CLASS_NUMERIC &&
					   toast_raw_datum_size(datum.value) > MAX_NUMERIC_BYTES)
		gpuq6_vector_mark(&table->values, row, MARK_UNFIT);
	else if (table->pool != NULL)
		gpuq6_vector_set(&table->values, row, gpuq6_pool_add(table->pool, datum.value));
	else if (type->class == CLASS_NUMERIC)
		table->numerics[row] = PointerGetDatum(PG_DETOAST_DATUM_COPY(datum.value));
	else if (type->encoding == ENCODE_FLOAT4)
		gpuq6_vector_set(&table->values, row, float8_key(DatumGetFloat4(datum.value)));
	else
		gpuq6_vector_set(&table->values, row,
						 gpuq6_encode_simple(type->encoding, datum.value));
}

/* Stores numerics at the greatest of their scales. */
void
gpuq6_datums_finish(DatumTable *table, uint32 count)
{
	if (table->numerics == NULL)
		return;
	for (uint32 i = 0; i < count; i++)
	{
		if (table->numerics[i] != 0 &&
			gpuq6_display_scale(table->numerics[i]) <= MAX_QUOTIENT_SCALE)
			table->scale = Max(table->scale, gpuq6_display_scale(table->numerics[i]));
	}

	gpuq6_vector_init(&table->display_scales, false);
	gpuq6_vector_reserve(&table->display_scales, count);
	for (uint32 i = 0; i < count; i++)
	{
		Datum  numeric = table->numerics[i];
		Scaled scaled =
			numeric != 0 ? gpuq6_numeric_scaled(numeric, table->scale) : (Scaled){0};
		bool fits = scaled.fits && gpuq6_display_scale(numeric) <= table->scale;

		gpuq6_vector_set(&table->display_scales, i,
						 fits ? gpuq6_display_scale(numeric) : table->scale);
		if (fits)
			gpuq6_vector_set(&table->values, i, scaled.value);
		else if (numeric != 0)
			gpuq6_vector_mark(&table->values, i, MARK_UNFIT);
	}
	table->scales_differ = table->display_scales.piece.summary.range.min < table->scale;
}
