/*
 * candidate.c
 *	  Describing an aggregate as an Offload, with the aggregates that feed it.
 *
 * An input that proves unfit for the device is blamed.  If PostgreSQL can run it
 * instead, the description starts over with that input streamed.  Likewise a key that is
 * blamed is left to the backend.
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
#include "pg/late_keys.h"
#include "pg/lower/query.h"
#include "pg/subplans.h"

/* Deeper ones take long to look into, and more stack than the stock plan needs. */
#define MAX_EXPRESSION_DEPTH 500

/* Each costs another try. */
#define MAX_LATE_EXPRESSIONS 32

static const char *
describe_rows(Candidate *candidate)
{
	Offload	   *offload = &candidate->offload;
	const char *reason = gpuq6_find_relations(candidate);

	if (reason != NULL)
		return reason;
	gpuq6_find_device_keys(candidate,
						   candidate->output != NULL ? candidate->planning->late : NIL);
	offload->keys = gpuq6_translate(candidate, candidate->device_keys);
	offload->aggrefs = gpuq6_translate(candidate, candidate->aggrefs);
	return candidate->is_untranslatable ? "a column of this join is not supported"
										: NULL;
}

/* Of a subquery that has been planned. */
bool
gpuq6_only_groups(const RelOptInfo *rel)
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
	if (root == NULL || !gpuq6_only_groups(input->rel))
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
	if (program->refused_key != 0)
		candidate->planning->blamed_key =
			list_nth(candidate->device_keys, program->refused_key - 1);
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

/* These two change the planning that the next try starts from, or say why they cannot. */
static const char *
stream_blamed(const Candidate *candidate, Planning *next, const char *reason)
{
	int			blamed = candidate->planning->blamed;
	const char *unfit;

	if (bms_is_member(blamed, next->streamed) || !IS_JOIN_REL(candidate->scan))
		return reason;
	unfit =
		gpuq6_stream_refusal(candidate->root, find_base_rel(candidate->root, blamed));
	if (unfit != NULL)
		return psprintf("%s, and %s", reason, unfit);
	if (next->streamed == NULL)
		next->streaming_cause = reason;
	next->streamed = bms_add_member(next->streamed, blamed);
	return NULL;
}

static const char *
postpone_blamed(const Candidate *candidate, Planning *next, const char *reason)
{
	Node *key = candidate->planning->blamed_key;

	if (key == NULL || list_length(next->late) >= MAX_LATE_EXPRESSIONS ||
		!gpuq6_can_be_late(candidate, key))
		return next->late_cause != NULL ? next->late_cause : reason;
	if (next->late_cause == NULL)
		next->late_cause = reason;
	next->late = lappend(next->late, key);
	return NULL;
}

/* Completes the offload of one whose outputs are known.  Returns a refusal, or NULL. */
const char *
gpuq6_describe_candidate(Candidate *candidate)
{
	const Candidate fresh = *candidate;
	Planning		next = {.root = candidate->root,
							.late = gpuq6_obvious_late_keys(candidate)};

	for (;;)
	{
		const char *reason;

		candidate->planning = memcpy(palloc(sizeof(Planning)), &next, sizeof(Planning));
		reason = describe_once(candidate);
		if (reason == NULL || (candidate->planning->blamed == 0 &&
							   candidate->planning->blamed_key == NULL))
			return reason;
		reason = candidate->planning->blamed != 0
					 ? stream_blamed(candidate, &next, reason)
					 : postpone_blamed(candidate, &next, reason);
		if (reason != NULL)
			return reason;
		*candidate = fresh;
	}
}
