/*
 * join_order.c
 *	  Arranging the relations of a join as a tree of sides.
 *
 * The largest relation drives: it is scanned once, and never copied.  Each other one
 * becomes a side of the neighbour for whose rows it has the fewest matches, so that a
 * snowflake's outer tables narrow the inner ones before the driver sees them.  A
 * relation joins its sides from the most selective on.  Each clause is tested as soon
 * as all of its relations are there.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "common/ir.h"
#include "pg/jointree.h"

/* A side without a key is gone through for each row. */
#define MAX_KEYLESS_ROWS 1000

/* Below this share of rows with a match, it pays to screen by a side. */
#define SELECTIVE 0.5

/* Only through LATERAL can a clause within an inner side need a relation outside it. */
#define UNPLACED_CLAUSE "this use of LATERAL is not supported"

typedef struct Member
{
	Input		  *input; /* which drives it, if it is an appendage */
	Appendage	  *appendage;
	struct Member *parent;
	List		  *children;
	Relids		   rels; /* its own and, once they are joined, its children's */
} Member;

/* How a side would be joined next. */
typedef struct SideChoice
{
	Member *side;
	List   *keys;	 /* JoinClauses */
	double	matches; /* for each row */
} SideChoice;

/* Before any filter. */
static double
input_rows(const Input *input)
{
	double	  count = input->tables == NIL ? input->rel->rows : 0;
	ListCell *cell;

	foreach(cell, input->tables)
		count += lfirst_node(RelOptInfo, cell)->tuples;
	return Max(count, 1);
}

/* Which operand of a key is of the "inner" relations; -1 if the clause is no key. */
static int
inner_operand(const JoinClause *clause, Relids outer, Relids inner)
{
	for (int i = 0; i < 2; i++)
	{
		Relids own = clause->operand_rels[i];
		Relids other = clause->operand_rels[!i];

		if (own != NULL && other != NULL && bms_is_subset(own, inner) &&
			bms_is_subset(other, outer))
			return i;
	}
	return -1;
}

static List *
keys_between(List *clauses, Relids outer, Relids inner)
{
	List	 *keys = NIL;
	ListCell *cell;

	foreach(cell, clauses)
	{
		if (inner_operand(lfirst(cell), outer, inner) >= 0)
			keys = lappend(keys, lfirst(cell));
	}
	return keys;
}

/*
 * The share of a side's rows that match a given row.  Several keys are not independent.
 */
static double
matching_share(List *keys, const Input *side)
{
	double	  together = 1;
	double	  most = 1;
	ListCell *cell;

	foreach(cell, keys)
	{
		const JoinClause *key = lfirst(cell);

		together *= Max(key->ndistinct[0], key->ndistinct[1]);
		most = Max(most, Max(key->ndistinct[0], key->ndistinct[1]));
	}
	return 1 / Max(Min(together, input_rows(side)), most);
}

/*
 * Prim's algorithm.  Whatever has no equality with a single member hangs from the
 * driver.
 */
static void
find_parents(List *members, Member *driver, List *clauses)
{
	List *placed = list_make1(driver);
	List *left = list_delete_ptr(list_copy(members), driver);

	while (left != NIL)
	{
		Member	 *best = NULL;
		double	  fewest = 0;
		ListCell *outer;
		ListCell *inner;

		foreach(outer, placed)
		{
			foreach(inner, left)
			{
				Member *member = lfirst(inner);
				List   *keys = keys_between(clauses, ((Member *) lfirst(outer))->rels,
											member->rels);
				double	matches = Max(
					 input_rows(member->input) * matching_share(keys, member->input), 1);

				if (keys != NIL && (best == NULL || matches < fewest))
				{
					best = member;
					best->parent = lfirst(outer);
					fewest = matches;
				}
			}
		}
		if (best == NULL)
		{
			best = linitial(left);
			best->parent = driver;
		}
		best->parent->children = lappend(best->parent->children, best);
		placed = lappend(placed, best);
		left = list_delete_ptr(left, best);
	}
}

/* The relations outside an appendage that its join needs. */
static Relids
needed_rels(const Appendage *appendage)
{
	Relids	  rels = NULL;
	ListCell *cell;

	foreach(cell, appendage->clauses)
		rels = bms_add_members(rels, ((JoinClause *) lfirst(cell))->rels);
	return bms_del_members(rels, appendage->block.rels);
}

static const char *
hang_appendage(List *members, Member *driver, Appendage *appendage)
{
	Member	 *side = palloc(sizeof(Member));
	ListCell *cell;

	*side = (Member){
		.appendage = appendage, .parent = driver, .rels = appendage->block.rels};
	foreach(cell, members)
	{
		if (bms_equal(needed_rels(appendage), ((Member *) lfirst(cell))->rels))
			side->parent = lfirst(cell);
	}
	side->parent->children = lappend(side->parent->children, side);
	return gpuq6_order_joins(&appendage->block, &side->input);
}

/* One key that is nearly unique does as well as several, and may be dense. */
static List *
fewest_keys(List *keys, const Member *member, const Member *side)
{
	ListCell *cell;

	foreach(cell, keys)
	{
		const JoinClause *key = lfirst(cell);
		int				  operand = inner_operand(key, member->rels,
												  bms_make_singleton(side->input->offload->varno));

		if (operand >= 0 && key->ndistinct[operand] >= 0.9 * input_rows(side->input))
			return list_make1(lfirst(cell));
	}
	return keys;
}

static double
rows_after(const SideChoice *choice)
{
	JoinType type =
		choice->side->appendage != NULL ? choice->side->appendage->type : JOIN_INNER;

	return type == JOIN_INNER  ? choice->matches
		   : type == JOIN_LEFT ? Max(choice->matches, 1)
		   : type == JOIN_SEMI ? Min(choice->matches, 1)
							   : Max(1 - choice->matches, SELECTIVE);
}

/* Its side is NULL if each needs a relation that is not there. */
static SideChoice
choose_side(const Member *member, List *clauses)
{
	SideChoice best = {0};
	ListCell  *cell;

	foreach(cell, member->children)
	{
		Member	  *side = lfirst(cell);
		SideChoice choice = {side};

		if (side->appendage != NULL &&
			!bms_is_subset(needed_rels(side->appendage), member->rels))
			continue;
		choice.keys =
			keys_between(side->appendage != NULL ? side->appendage->clauses : clauses,
						 member->rels, side->rels);
		choice.keys = fewest_keys(choice.keys, member, side);
		choice.matches = side->input->offload->estimate.nrows *
						 matching_share(choice.keys, side->input);
		if (best.side == NULL || rows_after(&choice) < rows_after(&best))
			best = choice;
	}
	return best;
}

/*
 * Takes out of *clauses those that need no other relations.  EXPLAIN is to show them.
 */
static List *
take_clauses(List **clauses, Relids rels, List **shown)
{
	List	 *exprs = NIL;
	ListCell *cell;

	foreach(cell, *clauses)
	{
		JoinClause *clause = lfirst(cell);

		if (!bms_is_subset(clause->rels, rels))
			continue;
		exprs = lappend(exprs, clause->expr);
		*shown = lappend(*shown, clause->original);
		*clauses = foreach_delete_current(*clauses, cell);
	}
	return exprs;
}

static void
take_keys(List **clauses, const Member *member, const SideChoice *choice)
{
	Input	 *side = choice->side->input;
	ListCell *cell;

	foreach(cell, choice->keys)
	{
		JoinClause *clause = lfirst(cell);
		OpExpr	   *key = (OpExpr *) clause->expr;

		if (inner_operand(clause, member->rels, choice->side->rels) == 0)
			key->args = list_make2(lsecond(key->args), linitial(key->args));
		side->offload->join_keys = lappend(side->offload->join_keys, key);
		side->condition = lappend(side->condition, clause->original);
		*clauses = list_delete_ptr(*clauses, clause);
	}
}

static void
add_side(Member *member, const SideChoice *choice, List **clauses)
{
	Appendage  *appendage = choice->side->appendage;
	List	  **own_clauses = appendage != NULL ? &appendage->clauses : clauses;
	Input	   *input = choice->side->input;
	OffloadRel *side = input->offload;
	OffloadRel *rel = member->input->offload;

	take_keys(own_clauses, member, choice);
	member->rels = bms_union(member->rels, choice->side->rels);
	member->children = list_delete_ptr(member->children, choice->side);

	side->join_type = appendage != NULL ? appendage->type : JOIN_INNER;
	side->is_selective = choice->matches < SELECTIVE;
	side->conditions = take_clauses(own_clauses, member->rels, &input->condition);
	side->filters = take_clauses(clauses, member->rels, &input->after_join);
	rel->sides = lappend(rel->sides, side);

	rel->estimate.nexpanded *= Min(rows_after(choice), 1);
	rel->estimate.nprobes += rel->estimate.nrows * Max(choice->matches, 1);
	rel->estimate.nrows = clamp_row_est(rel->estimate.nrows * rows_after(choice));
}

static const char *
join_children(Member *member, List **clauses)
{
	OffloadRel *rel = member->input->offload;
	const char *reason = NULL;
	ListCell   *cell;

	rel->quals = list_concat(
		rel->quals, take_clauses(clauses, member->rels, &member->input->filter));
	rel->estimate.nrows = rel->estimate.nexpanded =
		clamp_row_est(member->input->rel->rows);
	foreach(cell, member->children)
	{
		if (reason == NULL && ((Member *) lfirst(cell))->appendage == NULL)
			reason = join_children(lfirst(cell), clauses);
	}
	if (list_length(member->children) >= IR_MAX_SIDES)
		return psprintf("a relation is joined with more than %d others",
						IR_MAX_SIDES - 1);

	while (reason == NULL && member->children != NIL)
	{
		SideChoice choice = choose_side(member, *clauses);

		if (choice.side == NULL)
			return UNPLACED_CLAUSE;
		if (choice.keys == NIL &&
			choice.side->input->offload->estimate.nrows > MAX_KEYLESS_ROWS)
			return "a join of large relations has no equality";
		add_side(member, &choice, clauses);
	}
	return reason;
}

static bool
drives_better(const Input *a, const Input *b)
{
	bool a_streams = a->offload->kind == REL_STREAM;

	return a_streams != (b->offload->kind == REL_STREAM)
			   ? !a_streams
			   : input_rows(a) > input_rows(b);
}

/* Uses up the block.  Returns the reason for declining, or NULL. */
const char *
gpuq6_order_joins(JoinBlock *block, Input **driver)
{
	List	   *members = NIL;
	Member	   *largest = NULL;
	const char *reason = NULL;
	ListCell   *cell;

	check_stack_depth();
	foreach(cell, block->members)
	{
		Member *member = palloc0(sizeof(Member));

		member->input = lfirst(cell);
		member->rels = bms_make_singleton(member->input->offload->varno);
		members = lappend(members, member);
		if (largest == NULL || drives_better(member->input, largest->input))
			largest = member;
	}
	if (largest == NULL)
		elog(ERROR, "a join has no relation");
	*driver = largest->input;

	find_parents(members, largest, block->clauses);
	foreach(cell, block->appendages)
		reason =
			reason != NULL ? reason : hang_appendage(members, largest, lfirst(cell));
	if (reason == NULL)
		reason = join_children(largest, &block->clauses);
	return reason == NULL && block->clauses != NIL ? UNPLACED_CLAUSE : reason;
}
