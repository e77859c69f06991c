/*
 * stream.c
 *	  Reading a side of a join that PostgreSQL runs.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "pg/columns.h"
#include "pg/scan.h"

static NullableDatum *
copy_row(TupleTableSlot *slot)
{
	TupleDesc	   desc = slot->tts_tupleDescriptor;
	NullableDatum *row = palloc(desc->natts * sizeof(NullableDatum));

	slot_getallattrs(slot);
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(desc, i);

		row[i].isnull = slot->tts_isnull[i];
		row[i].value = row[i].isnull
						   ? 0
						   : datumCopy(slot->tts_values[i], attribute->attbyval,
									   attribute->attlen);
	}
	return row;
}

/* Keeps the rows below the current memory context.  False if they are too many. */
bool
gpuq6_read_stream(PlanState *plan, Source *source)
{
	MemoryContext rows = AllocSetContextCreate(CurrentMemoryContext, "gpuq6 stream",
											   ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = CurrentMemoryContext;
	uint32		  capacity = 0;

	while (MemoryContextMemAllocated(rows, false) <= MAX_STREAMED_BYTES)
	{
		TupleTableSlot *slot;

		CHECK_FOR_INTERRUPTS();
		MemoryContextSwitchTo(plan->state->es_query_cxt);
		slot = ExecProcNode(plan);
		MemoryContextSwitchTo(outer);
		if (TupIsNull(slot))
			return true;

		MemoryContextSwitchTo(rows);
		if (source->nrows == capacity)
		{
			capacity = Max(2 * capacity, 64);
			source->rows = gpuq6_resize(source->rows, capacity * sizeof(void *));
		}
		source->rows[source->nrows++] = copy_row(slot);
		MemoryContextSwitchTo(outer);
	}
	return false;
}
