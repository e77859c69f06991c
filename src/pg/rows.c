/*
 * rows.c
 *	  Holding a result until it is whole.
 *
 * To form and deform a tuple would cost as much as all else that is done for a group.
 * So rows are written one after the other into a BATCH, and only full batches go into a
 * tuplestore, which spills past work_mem.
 *
 * A row is a flag for each attribute that says whether it is NULL, and a Datum for each
 * that is not.  If a value is passed by reference, that is its size, and it follows.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/tuplestore.h"

#include "pg/compat.h"
#include "pg/rows.h"

#define BATCH_BYTES 32000

/* A batch is a bytea, whose rows start here so that they are aligned. */
#define HEADER_BYTES MAXALIGN(VARHDRSZ)

struct Rows
{
	TupleDesc		 desc;
	MemoryContext	 memory;
	StringInfoData	 last; /* batch */
	Tuplestorestate *earlier;
	TupleTableSlot	*batch_slot; /* for those */

	/* What is left of the batch that is being read. */
	const char *next;
	const char *end;
	bool		is_in_last;
};

Rows *
gpuq6_rows_create(TupleDesc desc)
{
	Rows *rows = palloc0(sizeof(Rows));

	rows->desc = desc;
	rows->memory = CurrentMemoryContext;
	initStringInfo(&rows->last);
	rows->last.len = HEADER_BYTES;
	return rows;
}

static void
store_batch(Rows *rows)
{
	MemoryContext outer = MemoryContextSwitchTo(rows->memory);

	if (rows->earlier == NULL)
	{
		TupleDesc desc = CreateTemplateTupleDesc(1);

		TupleDescInitEntry(desc, 1, NULL, BYTEAOID, -1, 0);
		rows->batch_slot = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
		rows->earlier = tuplestore_begin_heap(false, false, work_mem);
	}
	memset(rows->last.data, 0, HEADER_BYTES);
	SET_VARSIZE(rows->last.data, rows->last.len);
	tuplestore_putvalues(rows->earlier, rows->batch_slot->tts_tupleDescriptor,
						 &(Datum){PointerGetDatum(rows->last.data)}, &(bool){false});
	rows->last.len = HEADER_BYTES;
	MemoryContextSwitchTo(outer);
}

/* The batch may move. */
static inline void *
reserve(StringInfo batch, Size size_bytes)
{
	int start = batch->len;

	if (unlikely(start + MAXALIGN(size_bytes) >= batch->maxlen))
		enlargeStringInfo(batch, (int) MAXALIGN(size_bytes));
	batch->len += (int) MAXALIGN(size_bytes);
	return batch->data + start;
}

void
gpuq6_rows_put(Rows *rows, const NullableDatum *values)
{
	StringInfo batch = &rows->last;
	int		   natts = rows->desc->natts;
	bool	  *flags = reserve(batch, natts);

	for (int i = 0; i < natts; i++)
		flags[i] = values[i].isnull;
	for (int i = 0; i < natts; i++)
	{
		const CompactAttribute *attribute = TupleDescCompactAttr(rows->desc, i);
		Datum					value = values[i].value;
		Size					size_bytes;

		if (values[i].isnull)
			continue;
		if (attribute->attbyval)
		{
			*(Datum *) reserve(batch, sizeof(Datum)) = value;
			continue;
		}
		size_bytes = datumGetSize(value, false, attribute->attlen);
		*(Datum *) reserve(batch, sizeof(Datum)) = UInt64GetDatum(size_bytes);
		memcpy(reserve(batch, size_bytes), DatumGetPointer(value), size_bytes);
	}
	if (batch->len >= BATCH_BYTES)
		store_batch(rows);
}

static void
begin_next_batch(Rows *rows)
{
	const char *batch = rows->last.data;
	bool		isnull;

	rows->is_in_last =
		rows->earlier == NULL ||
		!tuplestore_gettupleslot(rows->earlier, true, false, rows->batch_slot);
	if (!rows->is_in_last)
		batch = DatumGetPointer(slot_getattr(rows->batch_slot, 1, &isnull));
	rows->next = batch + HEADER_BYTES;
	rows->end = batch + (rows->is_in_last ? rows->last.len : VARSIZE(batch));
}

/* Once all have been put.  Leaves the virtual slot empty after the last row. */
void
gpuq6_rows_get(Rows *rows, TupleTableSlot *slot)
{
	int			natts = rows->desc->natts;
	const bool *flags;
	const char *next;

	ExecClearTuple(slot);
	if (rows->next == rows->end && !rows->is_in_last)
		begin_next_batch(rows);
	if (rows->next == rows->end)
		return;

	flags = (const bool *) rows->next;
	next = rows->next + MAXALIGN(natts);
	for (int i = 0; i < natts; i++)
	{
		Datum value = 0;

		if (!flags[i])
		{
			value = *(const Datum *) next;
			next += sizeof(Datum);
		}
		if (!flags[i] && !TupleDescCompactAttr(rows->desc, i)->attbyval)
		{
			Size size_bytes = DatumGetUInt64(value);

			value = PointerGetDatum(next);
			next += MAXALIGN(size_bytes);
		}
		slot->tts_values[i] = value;
		slot->tts_isnull[i] = flags[i];
	}
	rows->next = next;
	ExecStoreVirtualTuple(slot);
}

void
gpuq6_rows_free(Rows *rows)
{
	if (rows->earlier != NULL)
	{
		TupleDesc desc = rows->batch_slot->tts_tupleDescriptor;

		ExecDropSingleTupleTableSlot(rows->batch_slot);
		FreeTupleDesc(desc);
		tuplestore_end(rows->earlier);
	}
	pfree(rows->last.data);
	pfree(rows);
}
