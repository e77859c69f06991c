/*
 * relations.c
 *	  Lowering the scan of a relation, and its joins with its sides.
 *
 * The programs of all relations are built together, since each comes to know what it
 * has to export only as later ones import it.
 *
 * To the engine a join has one key of 64 bits.  Strings and composite keys are hashed
 * to that, and their equalities are then tested as conditions.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/lower/compare.h"
#include "pg/lower/expr.h"
#include "pg/lower/functions.h"
#include "pg/lower/query.h"
#include "pg/lower/relations.h"

/* Unlike AND, a list of quals stops at the first that is NULL. */
static IrRef
add_qual(Program *program, IrRef so_far, IrRef qual)
{
	qual = gpuq6_ir_unary(program, IR_IS_TRUE, qual);
	return so_far == IR_NONE ? qual : gpuq6_ir(program, IR_AND, so_far, qual);
}

static IrRef
or_true(Program *program, IrRef quals)
{
	return quals != IR_NONE ? quals : gpuq6_ir_const(program, true);
}

static IrRef
add_quals(Program *program, IrRef so_far, List *quals)
{
	ListCell *cell;

	foreach(cell, quals)
		so_far =
			add_qual(program, so_far, gpuq6_lower_condition(program, lfirst(cell)));
	return so_far;
}

/* Whether a segment is skipped shows in a query's time, and depends on all its rows. */
static void
lower_own_quals(Program *program, IrPipeline *scan)
{
	scan->filter = or_true(program, add_quals(program, IR_NONE, program->rel->quals));
	scan->skip_filter =
		program->hides_rows ? gpuq6_ir_const(program, true) : scan->filter;
}

/* "side" is NULL for streamed rows. */
static void
add_side(Program *program, Program *side)
{
	uint16 number = program->plan.counts.nsides++;

	program->sides[number] = side;
	if (side == NULL)
		return;
	side->consumer = program;
	side->side_number = number;
}

/* Returns the conditions that make up for what the keys leave open, or IR_NONE. */
static IrRef
lower_keys(Program *program, Program *side, IrRef keys[2])
{
	Program	 *programs[2] = {program, side};
	List	 *equalities = side->rel->join_keys;
	List	 *inexact = list_length(equalities) > 1 ? equalities : NIL;
	IrRef	  conditions = IR_NONE;
	ListCell *cell;

	keys[0] = gpuq6_ir_const(program, 0);
	keys[1] = gpuq6_ir_const(side, 0);
	foreach(cell, equalities)
	{
		OpExpr *equality = lfirst(cell);
		Value	values[2] = {gpuq6_lower_operand(program, linitial(equality->args)),
							 gpuq6_lower_operand(side, lsecond(equality->args))};
		IrRef	refs[2] = {0};

		if (!gpuq6_equality_keys(programs, values, refs))
			inexact = equalities;
		for (int i = 0; i < 2; i++)
			keys[i] = foreach_current_index(cell) == 0
						  ? refs[i]
						  : gpuq6_ir(programs[i], IR_HASH, keys[i], refs[i]);
	}
	side->exports[0] = (IrKey){keys[1], IR_NONE};
	side->export.nkeys = 1;

	/* The operator may not be that of the operands in this order. */
	foreach(cell, inexact)
	{
		OpExpr *equality = lfirst(cell);
		Value	left = gpuq6_lower_operand(program, linitial(equality->args));
		Value	right = gpuq6_lower_operand(program, lsecond(equality->args));

		conditions = add_qual(
			program, conditions,
			gpuq6_compare(program, CMP_EQ, &left, &right, equality->inputcollid));
	}
	return conditions;
}

/* A NULL key matches nothing, so its row is left out. */
static void
require_key(Program *side, IrRef key)
{
	IrPipeline *export = &side->export;
	IrRef *last = export->njoins > 0
					  ? &side->joins[export->first_join + export->njoins - 1].filter
					  : &export->filter;

	*last = gpuq6_ir(side, IR_AND, *last, gpuq6_ir_not_null(side, key));
}

static IrJoin
lower_join(Program *program, Program *side)
{
	static const MatchKind kinds[] = {[JOIN_INNER] = MATCH_EACH,
									  [JOIN_LEFT] = MATCH_EACH_OR_NULL,
									  [JOIN_SEMI] = MATCH_ANY,
									  [JOIN_ANTI] = MATCH_NONE};
	const OffloadRel	  *rel = side->rel;
	IrJoin join = {.side = program->plan.counts.nsides, .kind = kinds[rel->join_type]};
	IrRef  keys[2];
	IrRef  conditions;

	add_side(program, side);
	side->export = gpuq6_lower_relation(side);
	conditions = add_quals(program, lower_keys(program, side, keys), rel->conditions);
	require_key(side, keys[1]);

	side->is_indexed = true;
	side->is_set =
		conditions == IR_NONE && (join.kind == MATCH_ANY || join.kind == MATCH_NONE);
	join.key = keys[0];
	join.condition = or_true(program, conditions);
	join.filter = or_true(program, add_quals(program, IR_NONE, rel->filters));
	return join;
}

/* Returns a pipeline without its sink. */
IrPipeline
gpuq6_lower_relation(Program *program)
{
	const OffloadRel *rel = program->rel;
	IrPipeline scan = {.source = rel->kind == REL_TABLE ? IR_NONE : IR_FIRST_SIDE};
	Program	  *inner =
		  rel->subquery != NULL ? program->peers[rel->subquery->rel->varno] : NULL;
	ListCell *cell;

	check_stack_depth();
	if (rel->kind != REL_TABLE)
		add_side(program, inner);
	if (inner != NULL)
		gpuq6_lower_subquery(inner, rel->subquery);
	lower_own_quals(program, &scan);
	program->is_unscannable =
		program->refusal != NULL || (inner != NULL && inner->refusal != NULL);

	foreach(cell, rel->sides)
	{
		IrJoin join =
			lower_join(program, program->peers[((OffloadRel *) lfirst(cell))->varno]);

		program->joins[program->plan.counts.njoins++] = join;
	}
	scan.njoins = program->plan.counts.njoins;
	return scan;
}
