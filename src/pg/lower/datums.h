/*
 * datums.h
 *	  Values that PostgreSQL has computed, as the elements of an array.
 */
#ifndef GPUQ6_DATUMS_H
#define GPUQ6_DATUMS_H

#include "pg/lower/codebook.h"

/* A float is there as the key of a double. */
typedef struct DatumTable
{
	const TypeInfo *type;
	Codebook	   *pool; /* if set, the values are its codes */
	Vector			values;

	/* Of numerics. */
	Datum *numerics; /* until their scale is known */
	int	   scale;
	bool   scales_differ;
	Vector display_scales;
} DatumTable;

extern void gpuq6_datums_init(DatumTable *table, const TypeInfo *type, Codebook *pool,
							  uint32 count);
extern void gpuq6_datums_set(DatumTable *table, uint32 row, NullableDatum datum);
extern void gpuq6_datums_finish(DatumTable *table, uint32 count);

#endif /* GPUQ6_DATUMS_H */
