/*
 * query.c
 *	  Lowering a whole query into pipelines.
 *
 * One pipeline groups the relation's rows into the result.  Each input of a DISTINCT
 * aggregate has two more: the first collects its values with their keys in a set,
 * and the second adds that set to the same result, in cells of its own.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "nodes/parsenodes.h"
#include "utils/typcache.h"

#include "pg/lower/aggregates.h"
#include "pg/lower/codebook.h"
#include "pg/lower/expr.h"
#include "pg/lower/grouping_sets.h"
#include "pg/lower/keys.h"
#include "pg/lower/query.h"
#include "pg/lower/relations.h"
#include "pg/lower/spans.h"

typedef struct Lowering
{
	Program	  *program;
	IrPipeline scan; /* what all pipelines that read the relation have in common */
	IrKey	   keys[KERNEL_MAX_KEYS + 1];
} Lowering;

static void
lower_keys(Lowering *cx, const Offload *offload)
{
	uint16	 *count = &cx->scan.nkeys;
	ListCell *key;
	ListCell *equality;

	if (offload->sets != NIL)
		cx->keys[(*count)++] =
			gpuq6_lower_sets(cx->program, offload->sets, list_length(offload->keys));
	forboth(key, offload->keys, equality, offload->equalities)
	{
		if (cx->program->refusal != NULL)
			return;
		cx->keys[*count] =
			gpuq6_lower_key(cx->program, *count, lfirst(key), lfirst_oid(equality));
		(*count)++;
		if (cx->program->refusal != NULL)
			cx->program->refused_key = foreach_current_index(key) + 1;
	}
}

static Expr *
input_expr(const Aggref *aggref, int number)
{
	return list_nth_node(TargetEntry, aggref->args, number)->expr;
}

static Value
lower_input(Program *program, const Aggref *aggref, int number, bool only_presence,
			IrRef filter)
{
	Value input = gpuq6_value(gpuq6_type_info(BOOLOID), 0);

	if (aggref->aggstar)
		input.ref = gpuq6_ir_const(program, true);
	else if (gpuq6_is_span(input_expr(aggref, number)))
		input = gpuq6_lower_span(program, input_expr(aggref, number));
	else if (only_presence)
		input.ref = gpuq6_lower_presence(program, input_expr(aggref, number));
	else
		input = gpuq6_lower_expr(program, input_expr(aggref, number));

	input = gpuq6_computed(program, &input);
	if (filter != IR_NONE)
		input.ref = gpuq6_ir_when(program, input.ref, filter);
	return input;
}

static bool
has_keys(const Program *program, const IrPipeline *pipeline, const IrKey *keys,
		 int nkeys)
{
	return pipeline->nkeys == nkeys && memcmp(&program->keys[pipeline->first_key], keys,
											  nkeys * sizeof(IrKey)) == 0;
}

/* Returns the pipeline that reads the set of the first "nkeys" of cx->keys. */
static int
add_distinct_pipelines(Lowering *cx, int nkeys)
{
	Program	  *program = cx->program;
	IrPipeline set = cx->scan;
	IrRef	   always = gpuq6_ir_const(program, true);
	IrKey	   keys[KERNEL_MAX_KEYS];
	int		   source;

	for (int i = 0; i < program->plan.counts.npipelines; i++)
	{
		if (program->pipelines[i].sink == IR_SINK_SET &&
			has_keys(program, &program->pipelines[i], cx->keys, nkeys))
			return i + 1;
	}
	set.sink = IR_SINK_SET;
	set.nkeys = nkeys;
	source = gpuq6_add_pipeline(program, set, cx->keys);

	for (int i = 0; i < cx->scan.nkeys; i++)
		keys[i] = (IrKey){gpuq6_ir_unary(program, IR_COLUMN, i), cx->keys[i].column};
	return gpuq6_add_pipeline(
		program,
		(IrPipeline){source, always, always, IR_SINK_RESULT, .nkeys = cx->scan.nkeys},
		keys);
}

/*
 * A row is never NULL, so a key of its own says whether it counts.  Returns how
 * many there are.
 */
static int
add_row_keys(Lowering *cx, const RowExpr *row, IrRef filter)
{
	Program	 *program = cx->program;
	int		  nkeys = cx->scan.nkeys;
	ListCell *cell;

	cx->keys[nkeys++] =
		(IrKey){gpuq6_ir_when(program, gpuq6_ir_const(program, true), filter), IR_NONE};
	foreach(cell, row->args)
	{
		Value lowered = gpuq6_lower_expr(program, lfirst(cell));
		Value field = gpuq6_computed(program, &lowered);
		Oid	  equality =
			lookup_type_cache(exprType(lfirst(cell)), TYPECACHE_EQ_OPR)->eq_opr;
		IrRef key =
			gpuq6_equality_ref(program, &field, equality, exprCollation(lfirst(cell)));

		if (!OidIsValid(equality) || nkeys > KERNEL_MAX_KEYS)
			return gpuq6_refuse_construct(program, "DISTINCT of this row").ref;
		cx->keys[nkeys++] = (IrKey){gpuq6_ir_when(program, key, filter), IR_NONE};
	}
	return nkeys;
}

/* A set keeps nothing of how its values look, so only a count can do without that. */
static void
lower_distinct_input(Lowering *cx, Aggregation *aggregation, const Aggregate *aggregate,
					 const Aggref *aggref, IrRef filter)
{
	Program *program = cx->program;
	Expr	*expr = input_expr(aggref, 0);
	Value	*input = &aggregation->inputs[0];
	int		 nkeys = cx->scan.nkeys;

	if (IsA(expr, RowExpr))
	{
		*input = gpuq6_value(gpuq6_type_info(BOOLOID), 0);
		nkeys =
			add_row_keys(cx, (RowExpr *) expr,
						 filter != IR_NONE ? filter : gpuq6_ir_const(program, true));
	}
	else
	{
		*input = lower_input(program, aggref, 0, false, filter);
		cx->keys[nkeys++] =
			(IrKey){gpuq6_equality_ref(
						program, input,
						linitial_node(SortGroupClause, aggref->aggdistinct)->eqop,
						exprCollation((Node *) expr)),
					IR_NONE};
	}
	if (aggregation->ninputs > 1 ||
		(!gpuq6_only_counts(aggregate) &&
		 (input->type->class == CLASS_FLOAT || input->display_scale != IR_NONE)))
		gpuq6_refuse_construct(
			program,
			"this aggregate of DISTINCT floats, or of numerics with differing scales,");

	aggregation->ninputs = 1;
	if (program->refusal == NULL)
		aggregation->pipeline = add_distinct_pipelines(cx, nkeys);
	input->ref = gpuq6_ir_unary(program, IR_COLUMN, cx->scan.nkeys);
}

static void
lower_aggref(Lowering *cx, const Aggregate *aggregate, const Aggref *aggref)
{
	Program	   *program = cx->program;
	IrRef		filter = aggref->aggfilter != NULL
							 ? gpuq6_lower_condition(program, aggref->aggfilter)
							 : IR_NONE;
	Aggregation aggregation = {.program = program,
							   .is_grouped = cx->scan.nkeys > 0,
							   .collation = aggref->inputcollid,
							   .ninputs = Max(list_length(aggref->args), 1)};

	if (gpuq6_needs_distinct(aggregate, aggref))
		lower_distinct_input(cx, &aggregation, aggregate, aggref, filter);
	else
	{
		for (int i = 0; i < aggregation.ninputs; i++)
			aggregation.inputs[i] =
				lower_input(program, aggref, i, gpuq6_only_counts(aggregate), filter);
	}
	gpuq6_lower_aggregate(&aggregation, aggregate, aggref);
}

static void
lower_aggrefs(Lowering *cx, List *aggrefs)
{
	Program	 *program = cx->program;
	List	 *aggregates = NIL;
	bool	  needs_own_scan = aggrefs == NIL || program->plan.counts.naccumulators > 0;
	ListCell *cell;
	ListCell *found;

	foreach(cell, aggrefs)
	{
		const Aggregate *aggregate = gpuq6_find_aggregate(program, lfirst(cell));

		if (aggregate == NULL)
			return;
		needs_own_scan |= !gpuq6_needs_distinct(aggregate, lfirst(cell));
		aggregates = lappend(aggregates, (void *) aggregate);
	}

	/* Otherwise the sets have every group. */
	if (needs_own_scan)
		gpuq6_add_pipeline(program, cx->scan, cx->keys);
	forboth(cell, aggrefs, found, aggregates)
		lower_aggref(cx, lfirst(found), lfirst(cell));
}

static bool
arguments_fit(const Program *program)
{
	for (int i = 0; i < program->plan.counts.npipelines; i++)
	{
		if (ir_args_size(&program->plan.counts, program->pipelines[i].nkeys) >
			KERNEL_ARGS_BYTES)
			return false;
	}
	return true;
}

/*
 * Makes one for each relation, and returns that of the root.  "sources" are by varno.
 */
Program *
gpuq6_program_for(const Offload *offload, Source *sources, NullableDatum *arguments)
{
	List	 *rels = gpuq6_offload_rels(offload);
	Program **peers = palloc0((list_length(rels) + 2) * sizeof(Program *));
	ListCell *cell;

	foreach(cell, rels)
	{
		const OffloadRel *rel = lfirst(cell);
		Program *program = gpuq6_program_create(&sources[rel->varno], arguments);

		program->rel = rel;
		program->peers = peers;
		program->hides_rows = offload->hides_rows;
		program->max_values = MAX_VALUES;
		peers[rel->varno] = program;
	}
	peers[offload->rel->varno]->regroups = offload->late_keys != NIL;
	return peers[offload->rel->varno];
}

static void
lower_groups(Program *program, const Offload *offload)
{
	Lowering  cx = {program, gpuq6_lower_relation(program)};
	ListCell *cell;

	if (list_length(offload->keys) + (offload->sets != NIL) > KERNEL_MAX_KEYS)
	{
		gpuq6_refuse(program,
					 psprintf("the query needs more than %d keys", KERNEL_MAX_KEYS));
		return;
	}
	cx.scan.sink = IR_SINK_RESULT;
	lower_keys(&cx, offload);
	lower_aggrefs(&cx, offload->aggrefs);
	foreach(cell, offload->groupings)
		gpuq6_lower_grouping(program, lfirst(cell));
}

/* Leaves the program ready to export what is computed from its groups. */
void
gpuq6_lower_subquery(Program *program, const Offload *offload)
{
	lower_groups(program, offload);
	program->reads_outputs = true;
	program->export =
		(IrPipeline){.filter = gpuq6_lower_condition(program, offload->having),
					 .skip_filter = gpuq6_ir_const(program, true)};
	if (program->refusal == NULL)
		program->export.source = ir_result(&program->plan) - program->pipelines;
}

static void
finish_program(Program *program)
{
	program->export.sink = IR_SINK_SIDE;
	if (program->consumer != NULL)
		gpuq6_add_pipeline(program, program->export, program->exports);
	if (!arguments_fit(program))
		gpuq6_refuse(
			program,
			"the query needs too many constants, lookup tables and keys together");
}

/*
 * Builds the programs of all relations anew, given that of the root.  If that fails,
 * its refusal says why.
 */
bool
gpuq6_lower_query(Program *program, const Offload *offload)
{
	IrCounts unranked;

	for (Program **each = &program->peers[1]; *each != NULL; each++)
	{
		gpuq6_program_restart(*each);
		(*each)->is_trial = program->is_trial;
		(*each)->max_values = program->max_values;
		(*each)->deadline_ns = program->deadline_ns;
	}
	lower_groups(program, offload);
	for (Program **each = &program->peers[1]; *each != NULL; each++)
	{
		finish_program(*each);
		gpuq6_refuse(program, (*each)->refusal);
	}
	if (program->refusal != NULL)
		return false;

	/* The backend can do without this. */
	unranked = program->plan.counts;
	gpuq6_lower_ranking(program, offload);
	if (program->refusal != NULL || !arguments_fit(program))
		gpuq6_program_undo(program, &unranked);
	return true;
}

/* After a refusal: the first relation that it is due to, or zero. */
int
gpuq6_unscannable_rel(const Program *program)
{
	for (int varno = 1; program->peers[varno] != NULL; varno++)
	{
		if (program->peers[varno]->is_unscannable)
			return varno;
	}
	return 0;
}
