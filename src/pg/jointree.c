/*
 * jointree.c
 *	  The joins under an aggregate, apart from the order in which they were written.
 *
 * They are read from the query's jointree, in which the planner has already pulled up
 * subqueries, turned EXISTS and IN into joins, and reduced outer joins.  A left, semi
 * or anti join commutes with the inner joins of its outer side, provided that their
 * clauses about its inner side are tested after it.
 *
 * A clause of one relation is taken from that relation's restrictions instead, which
 * also have its policies and what the planner has deduced.  They are complete only with
 * the deduced one-time filters; see add_deduced_gates().
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/prep.h"
#include "optimizer/restrictinfo.h"
#include "utils/selfuncs.h"

#include "pg/compat.h"
#include "pg/input.h"
#include "pg/jointree.h"
#include "pg/lower/functions.h"

static bool
collect_rels(Node *node, Relids *rels)
{
	if (node != NULL && IsA(node, Var))
		*rels = bms_add_member(*rels, (int) ((Var *) node)->varno);
	return expression_tree_walker(node, collect_rels, rels);
}

static Relids
rels_of(Node *expr)
{
	Relids rels = NULL;

	collect_rels(expr, &rels);
	return rels;
}

static double
distinct_values(PlannerInfo *root, Node *expr)
{
	VariableStatData data;
	bool			 is_default;
	double			 count;

	examine_variable(root, expr, 0, &data);
	count = get_variable_numdistinct(&data, &is_default);
	if (is_default && data.rel != NULL)
		count = Max(data.rel->tuples, 1);
	ReleaseVariableStats(data);
	return count;
}

static JoinClause *
make_clause(Candidate *candidate, Expr *original)
{
	JoinClause *clause = palloc0(sizeof(JoinClause));
	OpExpr	   *test = (OpExpr *) original;

	clause->original = original;
	clause->expr = gpuq6_translate(candidate, original);
	clause->rels = rels_of((Node *) clause->expr);
	if (!IsA(test, OpExpr) || list_length(test->args) != 2 ||
		gpuq6_comparison_of(test->opno) != CMP_EQ)
		return clause;
	for (int i = 0; i < 2; i++)
	{
		clause->operand_rels[i] = rels_of(list_nth(((OpExpr *) clause->expr)->args, i));
		clause->ndistinct[i] =
			distinct_values(candidate->root, list_nth(test->args, i));
	}
	return clause;
}

static bool
is_restriction(PlannerInfo *root, List *inputs, Node *qual)
{
	Relids	  relids = pull_varnos(root, qual);
	ListCell *cell;

	foreach(cell, inputs)
	{
		if (bms_equal(relids, ((Input *) lfirst(cell))->rel->relids))
			return true;
	}
	return false;
}

/* Those of the quals that are not restrictions of these inputs. */
static List *
make_clauses(Candidate *candidate, List *inputs, List *quals)
{
	List	 *clauses = NIL;
	ListCell *cell;

	foreach(cell, quals)
	{
		if (is_restriction(candidate->root, inputs, lfirst(cell)))
			continue;
		clauses = lappend(clauses, make_clause(candidate, lfirst(cell)));
		if (((JoinClause *) llast(clauses))->rels == NULL)
			candidate->planning->gates =
				lappend(candidate->planning->gates, lfirst(cell));
	}
	return clauses;
}

/* Adds the relations to the block, and for now leaves the quals as its clauses. */
static const char *flatten(Candidate *candidate, Node *node, int depth,
						   JoinBlock *block);

/* Whether the planner has found that the query can do without all these relations. */
static bool
is_removed(PlannerInfo *root, Node *node)
{
	return !bms_overlap(jointree_relids(node), root->all_baserels);
}

static const char *
flatten_join(Candidate *candidate, JoinExpr *join, int depth, JoinBlock *block)
{
	const char *reason = flatten(candidate, join->larg, depth, block);
	Appendage  *appendage;

	if (reason != NULL ||
		(join->jointype == JOIN_LEFT && is_removed(candidate->root, join->rarg)))
		return reason;
	if (join->jointype == JOIN_INNER)
	{
		reason = flatten(candidate, join->rarg, depth, block);
		block->clauses = list_concat(block->clauses, (List *) join->quals);
		return reason;
	}
	if (join->jointype == JOIN_FULL)
		return "FULL JOIN is not supported";

	appendage = palloc(sizeof(Appendage));
	*appendage = (Appendage){.type = join->jointype, .clauses = (List *) join->quals};
	block->appendages = lappend(block->appendages, appendage);
	reason = flatten(candidate, join->rarg, depth + 1, &appendage->block);
	block->rels = bms_add_members(block->rels, appendage->block.rels);
	return reason;
}

static const char *
flatten_relation(Candidate *candidate, RangeTblRef *ref, int depth, JoinBlock *block)
{
	const char *reason;
	Input	   *input;

	if (is_removed(candidate->root, (Node *) ref))
		return "the planner has merged two relations of this join";
	reason =
		gpuq6_add_input(candidate, find_base_rel(candidate->root, ref->rtindex), depth);
	if (reason != NULL)
		return reason;
	input = llast(candidate->inputs);
	block->members = lappend(block->members, input);
	block->rels = bms_add_member(block->rels, input->offload->varno);
	return NULL;
}

static const char *
flatten(Candidate *candidate, Node *node, int depth, JoinBlock *block)
{
	const char *reason = NULL;
	ListCell   *cell;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return flatten_relation(candidate, (RangeTblRef *) node, depth, block);
	if (IsA(node, JoinExpr))
		return flatten_join(candidate, (JoinExpr *) node, depth, block);
	foreach(cell, castNode(FromExpr, node)->fromlist)
		reason =
			reason != NULL ? reason : flatten(candidate, lfirst(cell), depth, block);
	block->clauses = list_concat(block->clauses, (List *) ((FromExpr *) node)->quals);
	return reason;
}

/*
 * Once all inputs are known.  It makes no difference whether a clause is within an
 * inner side or of its join, so each goes as far in as it can.  "outer" has the members
 * that the owner hangs from, which only a semi join can restrict.
 */
static void
translate_clauses(Candidate *candidate, JoinBlock *block, Appendage *owner, List *outer)
{
	List	 *quals = block->clauses;
	List	 *restricted = block->members;
	ListCell *cell;

	block->clauses = NIL;
	if (owner != NULL)
	{
		quals = list_concat_copy(quals, owner->clauses);
		owner->clauses = NIL;
		if (owner->type == JOIN_SEMI)
			restricted = list_concat_copy(restricted, outer);
	}
	foreach(cell, make_clauses(candidate, restricted, quals))
	{
		JoinClause *clause = lfirst(cell);

		if (owner == NULL || bms_is_subset(clause->rels, block->rels))
			block->clauses = lappend(block->clauses, clause);
		else
			owner->clauses = lappend(owner->clauses, clause);
	}
	foreach(cell, block->appendages)
	{
		Appendage *appendage = lfirst(cell);

		translate_clauses(candidate, &appendage->block, appendage, block->members);
	}
}

/*
 * Of x = 1 AND x = $1, either of which may be a policy, the planner leaves the relation
 * with one, and makes 1 = $1 a one-time filter of a join.  A join is empty if all its
 * relations are, so each of them tests the filter, before anything else.
 */
static void
add_deduced_gates(Candidate *candidate)
{
	List	 *written = list_copy(candidate->planning->gates);
	ListCell *each;
	ListCell *cell;

	foreach(each, candidate->inputs)
	{
		Input *input = lfirst(each);

		foreach(cell, extract_actual_clauses(input->rel->joininfo, true))
		{
			if (list_member_ptr(written, lfirst(cell)))
				continue;
			input->filter = lcons(lfirst(cell), input->filter);
			input->offload->quals = lcons(lfirst(cell), input->offload->quals);
			candidate->planning->gates =
				list_append_unique_ptr(candidate->planning->gates, lfirst(cell));
		}
	}
}

static bool
streams_all(const Candidate *candidate)
{
	ListCell *cell;

	foreach(cell, candidate->inputs)
	{
		if (((Input *) lfirst(cell))->offload->kind != REL_STREAM)
			return false;
	}
	return true;
}

/* Sets the offload's relation.  Returns the reason for declining, or NULL. */
const char *
gpuq6_find_relations(Candidate *candidate)
{
	JoinBlock	block = {0};
	Input	   *driver;
	const char *reason;

	if (IS_JOIN_REL(candidate->scan))
		reason =
			flatten(candidate, (Node *) candidate->root->parse->jointree, 0, &block);
	else if (candidate->scan->reloptkind == RELOPT_BASEREL)
		reason = flatten_relation(
			candidate, &(RangeTblRef){T_RangeTblRef, (int) candidate->scan->relid}, 0,
			&block);
	else
		reason = NOT_A_TABLE;
	if (reason != NULL)
		return reason;
	if (streams_all(candidate))
		return candidate->planning->streaming_cause;

	translate_clauses(candidate, &block, NULL, NIL);
	add_deduced_gates(candidate);
	reason = gpuq6_order_joins(&block, &driver);
	if (reason == NULL)
		candidate->offload.rel = driver->offload;
	return reason;
}
