/*
 * rows.c
 *	  Holding a result until it is whole.
 *
 * To form and deform a tuple would cost as much as all else that is done for a group.
 * So rows are written one after the other into a BATCH, and only full batches go into a
 * tuplestore, which spills past work_mem.
 *
 * A row is a NullableDatum for each attribute, followed by the values that are passed
 * by reference.  The Datum of such a one is its size.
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

/* Returns where it starts. */
static int
reserve(StringInfo batch, Size size_bytes)
{
	int start = batch->len;

	if (start + MAXALIGN(size_bytes) >= batch->maxlen)
		enlargeStringInfo(batch, (int) MAXALIGN(size_bytes));
	batch->len += (int) MAXALIGN(size_bytes);
	return start;
}

void
gpuq6_rows_put(Rows *rows, const NullableDatum *values)
{
	StringInfo batch = &rows->last;
	int		   row = reserve(batch, rows->desc->natts * sizeof(NullableDatum));

	for (int i = 0; i < rows->desc->natts; i++)
	{
		const CompactAttribute *attribute = TupleDescCompactAttr(rows->desc, i);
		NullableDatum			stored = values[i];

		if (!stored.isnull && !attribute->attbyval)
		{
			Size size_bytes = datumGetSize(stored.value, false, attribute->attlen);
			int	 start = reserve(batch, size_bytes);

			memcpy(batch->data + start, DatumGetPointer(stored.value), size_bytes);
			stored.value = UInt64GetDatum(size_bytes);
		}
		((NullableDatum *) (batch->data + row))[i] = stored;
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
	const NullableDatum *row;

	ExecClearTuple(slot);
	if (rows->next == rows->end && !rows->is_in_last)
		begin_next_batch(rows);
	if (rows->next == rows->end)
		return;

	row = (const NullableDatum *) rows->next;
	rows->next += rows->desc->natts * sizeof(NullableDatum);
	for (int i = 0; i < rows->desc->natts; i++)
	{
		slot->tts_values[i] = row[i].value;
		slot->tts_isnull[i] = row[i].isnull;
		if (!row[i].isnull && !TupleDescCompactAttr(rows->desc, i)->attbyval)
		{
			slot->tts_values[i] = PointerGetDatum(rows->next);
			rows->next += MAXALIGN(DatumGetUInt64(row[i].value));
		}
	}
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
