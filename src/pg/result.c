/*
 * result.c
 *	  From the engine's cells and groups to tuples.
 *
 * Any group may turn out to be one that the stock plan has to judge, so all are
 * finished and stored before the first is returned.  Those that are still to be merged
 * are stored as their keys, and their cells in a bytea.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "cuda/groups.h"
#include "pg/lower/grouping_sets.h"
#include "pg/result.h"

typedef struct Receiver
{
	const Program *program;
	Rows		  *rows;
	MemoryContext  row_memory;
	NullableDatum *values;
	ResultGroup	   group;
} Receiver;

/* Fills in the values of the outputs from "first" up to "end". */
bool
gpuq6_finish_outputs(const Program *program, const ResultGroup *group, int first,
					 int end, NullableDatum *values, Error *err)
{
	bool ok = true;

	for (int i = first; i < end; i++, values++)
	{
		const Output *output = list_nth(program->outputs, i);

		*values = (NullableDatum){0};
		ok &= output->finish(output, group, values);
	}
	return ok || error_set(err, "an aggregate is out of range, or its inputs are not "
								"finite or almost equal");
}

static bool
store_group(Receiver *receiver, Error *err)
{
	const Program *program = receiver->program;
	MemoryContext  outer = MemoryContextSwitchTo(receiver->row_memory);
	int			   count = program->regroups ? ir_result(&program->plan)->nkeys
											 : list_length(program->outputs);
	bool		   ok = gpuq6_finish_outputs(program, &receiver->group, 0, count,
											 receiver->values, err);

	CHECK_FOR_INTERRUPTS();
	if (program->regroups)
		receiver->values[count] =
			(NullableDatum){PointerGetDatum(cstring_to_text_with_len(
				(const char *) receiver->group.cells,
				(int) (program->plan.counts.naccumulators * sizeof(Cell))))};
	MemoryContextSwitchTo(outer);
	if (ok)
		gpuq6_rows_put(receiver->rows, receiver->values);
	MemoryContextReset(receiver->row_memory);
	return ok;
}

static bool
layout_fits(const GroupLayout *layout, const IrPlan *plan)
{
	bool fits = layout != NULL && layout->nkeys == ir_result(plan)->nkeys &&
				layout->ncells == plan->counts.naccumulators;

	for (int i = 0; fits && i < layout->nkeys; i++)
		fits = layout->keys[i].word + layout->keys[i].nwords <= layout->key_words;
	for (int i = 0; fits && i < layout->ncells; i++)
		fits = layout->cells[i].word + layout->cells[i].nwords <= layout->cell_words;
	return fits;
}

static void
read_entry(const GroupLayout *layout, const uint64_t *head, ResultGroup *group)
{
	for (int i = 0; i < layout->nkeys; i++)
		group->key_is_null[i] = !key_get(layout, head, i, &group->keys[i]);
	for (int i = 0; i < layout->ncells; i++)
		group->cells[i] =
			cell_get(layout->cells[i], head + layout_head_words(layout, false));
}

static bool
store_groups(Receiver *receiver, WireReader *in, uint64 count, Error *err)
{
	const IrPlan	  *plan = &receiver->program->plan;
	const IrKey		  *keys = &plan->keys[ir_result(plan)->first_key];
	const GroupLayout *layout = wire_take(in, GroupLayout, 1);
	const uint64_t	  *entries = NULL;
	ResultGroup		  *group = &receiver->group;
	bool			   ok = count <= PG_UINT32_MAX && layout_fits(layout, plan) &&
			  (entries = wire_take(in, uint64_t,
								   count * layout_entry_words(layout, false))) != NULL;

	for (int i = 0; ok && i < layout->nkeys; i++)
		ok = keys[i].column == IR_NONE ||
			 (strings_read(in, &group->strings[i]) && group->strings[i].count == count);
	if (!ok)
		return gpuq6_bad_reply(err);

	for (group->number = 0; ok && group->number < count; group->number++)
	{
		read_entry(layout,
				   &entries[(size_t) group->number * layout_entry_words(layout, false)],
				   group);
		ok = store_group(receiver, err);
	}
	return ok;
}

static bool
store_empty_sets(Receiver *receiver, Error *err)
{
	const Program *program = receiver->program;
	ResultGroup	  *group = &receiver->group;
	bool		   ok = true;

	memset(group->key_is_null, true, sizeof(group->key_is_null));
	for (int i = 0; i < program->plan.counts.naccumulators; i++)
		group->cells[i] = cell_empty(program->accumulators[i].kind);
	for (int set = 0; ok && set < program->nsets; set++)
	{
		group->keys[SET_KEY] = set;
		ok = !gpuq6_set_is_empty(program, set) || store_group(receiver, err);
	}
	return ok;
}

/* The engine prepares the next message while one is stored. */
static bool
fetch_groups(Receiver *receiver, Reply *reply, Error *err)
{
	const GroupsHeader *header = wire_take(&reply->body, GroupsHeader, 1);

	if (header == NULL)
		return gpuq6_bad_reply(err);
	while (header != NULL)
	{
		if (header->left > 0)
		{
			gpuq6_request(MSG_FETCH);
			if (!gpuq6_send(err))
				return false;
		}
		if (header->count > 0 &&
			!store_groups(receiver, &reply->body, header->count, err))
			return false;
		if (header->left == 0)
			return true;
		header = gpuq6_receive(MSG_GROUPS, sizeof(GroupsHeader), reply, err);
	}
	return false;
}

static bool
store_cells(Receiver *receiver, Reply *reply, Error *err)
{
	int			count = receiver->program->plan.counts.naccumulators;
	const Cell *cells = wire_take(&reply->body, Cell, count);

	if (cells == NULL)
		return gpuq6_bad_reply(err);
	memcpy(receiver->group.cells, cells, count * sizeof(Cell));
	return store_group(receiver, err);
}

/* "reply" has been read up to the answer.  Attributes after the outputs are NULL. */
bool
gpuq6_store_result(const Program *program, const QueryStats *stats, Reply *reply,
				   TupleDesc desc, Rows *rows, Error *err)
{
	Receiver *receiver = palloc(sizeof(Receiver));
	bool	  ok;

	receiver->program = program;
	receiver->rows = rows;
	receiver->row_memory = AllocSetContextCreate(CurrentMemoryContext, "gpuq6 row",
												 ALLOCSET_DEFAULT_SIZES);
	receiver->values = palloc(desc->natts * sizeof(NullableDatum));
	for (int i = 0; i < desc->natts; i++)
		receiver->values[i] = (NullableDatum){.isnull = true};

	if (ir_result(&program->plan)->nkeys == 0)
		ok = store_cells(receiver, reply, err);
	else if (stats->groups_made == 0)
		ok = store_empty_sets(receiver, err);
	else
		ok = fetch_groups(receiver, reply, err);
	MemoryContextDelete(receiver->row_memory);
	return ok;
}
