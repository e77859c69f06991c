/*
 * pass.c
 *	  One pipeline's kernel, made ready for one source.
 */
#include "engine/pass.h"

/*
 * A row is deferred if it has more than this share of the combinations expected, which
 * is about a warp's, and enough to keep one busy for several microseconds.
 */
#define DEFERRED_SHARE 8192
#define MIN_DEFERRED_MATCHES 256

/* A row in a join takes as long as so many in a scan. */
#define JOINED_ROW_WEIGHT 4

/*
 * Has the kernel built, for which the caller then waits.  The pass must be destroyed
 * whether or not this succeeds.
 */
bool
pass_init(Pass *pass, Query *query, const IrPipeline *pipeline,
		  const ColumnFormat *columns, Error *err)
{
	const Request *request = &query->request;
	Inputs		   inputs = {query_plan(query),		 pipeline,		columns,
							 request->array_formats, request->args, query->field_formats,
							 query->side_stats};
	Variant		   variant;

	memset(pass, 0, offsetof(Pass, args));
	pass->query = query;
	pass->pipeline = pipeline;
	pass->has_layout = pipeline->nkeys > 0 || pipeline->sink != IR_SINK_RESULT;
	if (pass->has_layout)
		domain_derive(&inputs, &pass->domain);
	if (pipeline->sink == IR_SINK_SIDE)
		layout_create_side(&pass->domain, &pass->layout);
	else if (pass->has_layout)
		layout_create(&pass->domain, false, &pass->layout);
	variant_init(&variant, &inputs, pass->has_layout ? &pass->layout : NULL);
	pass->kernel = kernel_acquire(&request->shape, &variant, err);
	return pass->kernel != NULL;
}

static bool
bind_array(Pass *pass, int number, KernelArray *array, Error *err)
{
	const Query	  *query = pass->query;
	const IrArray *declared = &query_plan(query)->arrays[number];

	if (declared->column != IR_NONE)
	{
		pass->mirrors[number] =
			dictionary_mirror(query_dictionary(query, declared->column), array, err);
		return pass->mirrors[number] != NULL;
	}
	*array = query->request.arrays[number];
	array->data += query->arrays;
	if (declared->type == IR_TYPE_STRINGS)
		array->base.low += query->arrays;
	return true;
}

/* Gets the kernel's code and its Args, once it has been built. */
bool
pass_load(Pass *pass, QueryStats *stats, Error *err)
{
	const IrCounts *counts = &query_plan(pass->query)->counts;
	KernelArray	   *arrays = (KernelArray *) &pass->args[counts->nargs + 1];
	GroupKey	   *keys = (GroupKey *) &arrays[counts->narrays + 1];
	GroupKey	   *fields = &keys[pass->pipeline->nkeys];
	KernelSide	   *sides = (KernelSide *) &fields[counts->nfields + 1];

	memcpy(pass->args, pass->query->request.args, counts->nargs * sizeof(Wide));
	memcpy(keys, pass->layout.keys, pass->pipeline->nkeys * sizeof(GroupKey));
	for (int i = 0; i < counts->nfields; i++)
	{
		const IrField *field = &query_plan(pass->query)->fields[i];

		fields[i] = pass->query->sides[field->side]->layout.keys[field->number];
	}
	for (int i = 0; i < counts->nsides; i++)
		sides[i] = pass->query->sides[i]->on_device;
	for (int i = 0; i < counts->narrays; i++)
	{
		if (!bind_array(pass, i, &arrays[i], err))
			return false;
	}
	return kernel_result(pass->kernel, &pass->code, stats, err);
}

void
pass_destroy(Pass *pass)
{
	for (int i = 0; i < query_plan(pass->query)->counts.narrays; i++)
		mirror_release(pass->mirrors[i]);
	if (pass->kernel != NULL)
		kernel_release(pass->kernel);
}

/* What the joins can make of so many rows, going by their longest or mean runs. */
static uint64_t
joined_rows(const Pass *pass, uint64_t nrows, bool at_most)
{
	double count = (double) nrows;

	for (int i = 0; i < pass->pipeline->njoins; i++)
	{
		const IrJoin	*join = ir_join(query_plan(pass->query), pass->pipeline, i);
		const SideStats *side = &pass->query->side_stats[join->side];

		if (side->form & SIDE_HAS_RUNS &&
			(join->kind == MATCH_EACH || join->kind == MATCH_EACH_OR_NULL))
			count *= at_most ? side->longest : (double) side->nrows / side->nkeys;
	}
	return count < (double) MAX_GROUPED_ROWS
			   ? (uint64_t) count
			   : op_greater(uint64_t, nrows, MAX_GROUPED_ROWS);
}

/* The most rows that can reach the sink. */
uint64_t
pass_most_rows(const Pass *pass, uint64_t nrows)
{
	return joined_rows(pass, nrows, true);
}

/* In rows of a plain scan. */
uint64_t
pass_work(const Pass *pass, uint64_t nrows)
{
	return pass->pipeline->njoins > 0
			   ? joined_rows(pass, nrows, false) * JOINED_ROW_WEIGHT
			   : nrows;
}

static bool
expands(const Pass *pass)
{
	for (int i = 0; i < pass->pipeline->njoins; i++)
	{
		const IrJoin *join = ir_join(query_plan(pass->query), pass->pipeline, i);

		if (join->spreads || pass->query->side_stats[join->side].form & SIDE_HAS_RUNS)
			return true;
	}
	return false;
}

static bool
launch(const Pass *pass, const KernelJob *job, uint64_t nrows, KernelResult *result,
	   Error *err)
{
	return device.run(
		&(Launch){pass->code, *job, pass->args, query_plan(pass->query), nrows}, result,
		err);
}

static bool
launch_deferred(const Pass *pass, KernelJob job, KernelResult *result, Error *err)
{
	KernelResult more;

	job.takes_deferred = true;
	if (!launch(pass, &job, MAX_GROUPED_ROWS, result != NULL ? &more : NULL, err))
		return false;
	if (result != NULL)
		ir_result_merge(query_plan(pass->query), result, &more);
	return true;
}

/*
 * Runs the kernel over the job's source.  Waits only if there is a "result", or if the
 * joins have runs; the steps through those are counted in *nsteps.
 */
bool
pass_launch(const Pass *pass, KernelJob *job, KernelResult *result, uint64_t *nsteps,
			Error *err)
{
	uint64_t nrows =
		op_greater(uint64_t, job->scan.count, 1) * (job->end_row - job->first_row);
	uint64_t expected = joined_rows(pass, nrows, false);
	uint64_t work = pass_work(pass, nrows);
	uint64_t counts[2] = {0}; /* the start of a KernelExpansion */
	bool	 ok;

	*nsteps = 0;
	if (!expands(pass))
		return launch(pass, job, work, result, err);

	job->max_matches =
		op_greater(uint64_t, expected / DEFERRED_SHARE, MIN_DEFERRED_MATCHES);
	job->expansion = 0;
	ok = device.allocate(sizeof(KernelExpansion), &job->expansion, err) &&
		 device.clear(job->expansion, sizeof(counts), err) &&
		 launch(pass, job, work, result, err) &&
		 device.copy_out(counts, job->expansion, sizeof(counts), err) &&
		 (counts[1] == 0 ||
		  (launch_deferred(pass, *job, result, err) &&
		   device.copy_out(counts, job->expansion, sizeof(counts), err)));
	device.release(job->expansion);
	*nsteps = counts[0];
	return ok;
}
