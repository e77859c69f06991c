/*
 * candidate.c
 *	  Describing an aggregate as an Offload, with the aggregates that feed it.
 *
 * An input that proves unfit for the device is blamed.  If PostgreSQL can run it
 * instead, the description starts over with that input streamed.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"

#include "pg/arguments.h"
#include "pg/compat.h"
#include "pg/estimate.h"
#include "pg/grouping.h"
#include "pg/input.h"
#include "pg/jointree.h"
#include "pg/lower/query.h"
#include "pg/subplans.h"

/* Deeper ones take long to look into, and more stack than the stock plan needs. */
#define MAX_EXPRESSION_DEPTH 500

static const char *
describe_rows(Candidate *candidate)
{
	Offload	   *offload = &candidate->offload;
	const char *reason = gpuq6_find_relations(candidate);

	if (reason != NULL)
		return reason;
	offload->keys = gpuq6_translate(candidate, candidate->keys);
	offload->aggrefs = gpuq6_translate(candidate, candidate->aggrefs);
	return candidate->is_untranslatable ? "a column of this join is not supported"
										: NULL;
}

static bool
only_groups(const RelOptInfo *rel)
{
	Query *query = rel->subroot->parse;
	bool   is_grouped =
		query->hasAggs || query->groupClause != NIL || rel->subroot->hasHavingQual;

	return (is_grouped ? query->distinctClause == NIL : !query->hasDistinctOn) &&
		   (query->groupClause != NIL || query->distinctClause != NIL) &&
		   gpuq6_is_plain_subquery(rel);
}

/*
 * Makes an input of the groups of a subquery.  Returns the reason for declining, or
 * NULL.
 */
const char *
gpuq6_describe_subquery(Planning *planning, Input *input)
{
	PlannerInfo *root = input->rel->subroot;
	Candidate	*inner;
	const char	*reason;
	int			 relid;

	check_stack_depth();
	if (root == NULL || !only_groups(input->rel))
		return NOT_A_TABLE;

	inner = input->subquery = palloc(sizeof(Candidate));
	*inner = (Candidate){.root = root,
						 .scan = bms_get_singleton_member(root->all_baserels, &relid)
									 ? find_base_rel(root, relid)
									 : find_join_rel(root, all_joined_rels(root)),
						 .clauses = list_concat_copy(root->parse->groupClause,
													 root->parse->distinctClause),
						 .targets = get_tlist_exprs(root->processed_tlist, true),
						 .having = (List *) root->parse->havingQual,
						 .planning = planning};
	if (inner->scan == NULL || IS_DUMMY_REL(inner->scan))
		return NOT_A_TABLE;
	reason = gpuq6_find_outputs(inner);
	if (reason != NULL || (reason = describe_rows(inner)) != NULL)
		return reason;

	gpuq6_estimate_groups(inner, input->rel->tuples);
	gpuq6_find_results(inner);
	input->offload->kind = REL_GROUPS;
	input->offload->subquery = &inner->offload;
	return NULL;
}

static bool
runs_stream(const Candidate *candidate)
{
	ListCell *cell;

	foreach(cell, candidate->inputs)
	{
		const Input *input = lfirst(cell);

		if (input->offload->kind == REL_STREAM && !IS_DUMMY_REL(input->rel))
			return true;
	}
	return false;
}

static bool
is_too_deep(Node *node, int *depth)
{
	if (node == NULL)
		return false;
	return *depth > MAX_EXPRESSION_DEPTH ||
		   expression_tree_walker(node, is_too_deep, &(int){*depth + !IsA(node, List)});
}

/* Nothing may be volatile, since a fallback would evaluate it a second time. */
static const char *
check_evaluation(const Candidate *candidate)
{
	List *gates = candidate->planning->gates;
	Node *exprs = (Node *) gpuq6_offload_exprs(&candidate->offload);

	if (is_too_deep(exprs, &(int){0}))
		return psprintf("an expression is nested more than %d deep",
						MAX_EXPRESSION_DEPTH);
	if (contain_volatile_functions(exprs))
		return "volatile functions are not supported";
	if (gpuq6_has_row_subplan(exprs, NULL))
		return RUNS_FOR_EACH_ROW;
	if (gpuq6_has_conditional_initplan(gates, exprs, candidate->root->init_plans))
		return "a subquery that runs only on a condition is not supported";
	if (gates != NIL && runs_stream(candidate))
		return "a streamed relation that is read only on a condition is not supported";
	return NULL;
}

static void
extract_arguments(Planning *planning, Offload *offload)
{
	ListCell *cell;

	foreach(cell, gpuq6_offload_fields(offload))
	{
		Node **field = lfirst(cell);

		*field = gpuq6_extract_arguments(*field, &planning->arguments);
	}
}

/* Those within a subquery have the varnos after its own. */
static void
blame_input(const Candidate *candidate, int varno)
{
	ListCell *cell;

	foreach(cell, candidate->inputs)
	{
		const Input *input = lfirst(cell);

		if (input->offload->varno <= varno)
			candidate->planning->blamed = (int) input->rel->relid;
	}
}

static const char *
try_lowering(Candidate *candidate)
{
	Offload *offload = &candidate->offload;
	Source	*sources = gpuq6_open_sources(offload);
	Program *program = gpuq6_program_for(
		offload, sources, gpuq6_constant_arguments(candidate->planning->arguments));

	program->is_trial = true;
	if (gpuq6_lower_query(program, offload))
		gpuq6_estimate_engine(candidate, program);
	else
		blame_input(candidate, gpuq6_unscannable_rel(program));
	gpuq6_close_sources(offload, sources);
	return program->refusal;
}

static const char *
describe_once(Candidate *candidate)
{
	const char *reason = describe_rows(candidate);

	if (reason != NULL || (reason = check_evaluation(candidate)) != NULL)
		return reason;
	extract_arguments(candidate->planning, &candidate->offload);
	candidate->offload.hides_rows = candidate->planning->hides_rows;
	gpuq6_find_ranking(candidate);
	return try_lowering(candidate);
}

/* Completes the offload of one whose outputs are known.  Returns a refusal, or NULL. */
const char *
gpuq6_describe_candidate(Candidate *candidate)
{
	const Candidate fresh = *candidate;
	Planning		initial = {.root = candidate->root};

	for (;;)
	{
		const char *reason;
		const char *unfit;
		int			blamed;

		candidate->planning = palloc(sizeof(Planning));
		*candidate->planning = initial;
		reason = describe_once(candidate);
		blamed = candidate->planning->blamed;
		if (reason == NULL || blamed == 0 || bms_is_member(blamed, initial.streamed) ||
			!IS_JOIN_REL(candidate->scan))
			return reason;
		if ((unfit = gpuq6_stream_refusal(
				 candidate->root, find_base_rel(candidate->root, blamed))) != NULL)
			return psprintf("%s, and %s", reason, unfit);

		if (initial.streamed == NULL)
			initial.streaming_cause = reason;
		initial.streamed = bms_add_member(initial.streamed, blamed);
		*candidate = fresh;
	}
}
