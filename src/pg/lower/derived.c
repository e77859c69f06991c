/*
 * derived.c
 *	  Expressions that are better stored than looked up.
 *
 * A lookup table has an element for each distinct value, and is made anew when one is
 * added.  That will not do for URLs or JSON documents, most of which differ.  So a part
 * of such a value becomes a column of its own; see derivation.c.
 *
 * Loaders compute it for every row, whatever the query's conditions.  So each function
 * must be immutable and strict, and raise no error short of running out of memory.  Where
 * rows are hidden there is no such column, since its size would tell of a function of
 * those rows.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/arguments.h"
#include "pg/derivation.h"
#include "pg/lower/codebook.h"
#include "pg/lower/derived.h"
#include "pg/lower/vars.h"

/* A table of so many takes some 20 ms to make. */
#define MANY_VALUES 65536

#define MAX_ARGUMENT_BYTES 1024

/* Of a function or an operator. */
typedef struct CallParts
{
	Oid	  function;
	Oid	  collation;
	List *args;
} CallParts;

static CallParts
call_of(const Node *node)
{
	const FuncExpr *func = (const FuncExpr *) node;
	const OpExpr   *op = (const OpExpr *) node;

	if (IsA(node, FuncExpr))
		return (CallParts){func->funcid, func->inputcollid, func->args};
	if (IsA(node, OpExpr))
		return (CallParts){get_opcode(op->opno), op->inputcollid, op->args};
	return (CallParts){InvalidOid};
}

static const Node *
without_relabels(const Node *node)
{
	while (IsA(node, RelabelType))
		node = (const Node *) ((const RelabelType *) node)->arg;
	return node;
}

static const NullableDatum *
argument_of(const Program *program, const Node *node)
{
	return IsA(node, Param) ? &program->arguments[((const Param *) node)->paramid]
							: NULL;
}

/* Whether it is a constant that has such a sign, or is NULL. */
static bool
has_sign(const Program *program, const Node *node, bool may_be_negative,
		 bool may_be_zero)
{
	const NullableDatum *argument = argument_of(program, node);

	return argument != NULL &&
		   (argument->isnull || DatumGetInt32(argument->value) > 0 ||
			(DatumGetInt32(argument->value) < 0 ? may_be_negative : may_be_zero));
}

static bool
cannot_raise(const Program *program, const CallParts *call)
{
	switch (call->function)
	{
		case F_JSONB_ARRAY_ELEMENT:
		case F_JSONB_ARRAY_ELEMENT_TEXT:
		case F_JSONB_CONTAINS:
		case F_JSONB_EXISTS:
		case F_JSONB_EXISTS_ALL:
		case F_JSONB_EXISTS_ANY:
		case F_JSONB_EXTRACT_PATH:
		case F_JSONB_EXTRACT_PATH_TEXT:
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
		case F_BTRIM_TEXT:
		case F_BTRIM_TEXT_TEXT:
		case F_LEFT:
		case F_RIGHT:
		case F_SUBSTR_TEXT_INT4:
		case F_SUBSTRING_TEXT_INT4:
		case F_TEXT_BPCHAR:
			return true;
		case F_SUBSTR_TEXT_INT4_INT4:
		case F_SUBSTRING_TEXT_INT4_INT4:
			return has_sign(program, lthird(call->args), false, true);
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
			return OidIsValid(call->collation);
		case F_SPLIT_PART:
			return gpuq6_is_deterministic(call->collation) &&
				   has_sign(program, lthird(call->args), true, false);
		default:
			return false;
	}
}

static bool
is_small_argument(const Program *program, const Node *node)
{
	const NullableDatum *argument = argument_of(program, node);

	return argument != NULL &&
		   (argument->isnull || get_typlen(exprType(node)) > 0 ||
			toast_raw_datum_size(argument->value) <= MAX_ARGUMENT_BYTES);
}

/* The attribute that is the first operand of a chain of suitable calls, or else NULL. */
static const Var *
derived_from(const Program *program, const Node *node)
{
	while (!IsA(node, Var))
	{
		CallParts call = call_of(node);
		ListCell *cell;

		if (call.args == NIL || !cannot_raise(program, &call))
			return NULL;
		for_each_from(cell, call.args, 1)
		{
			if (!is_small_argument(program, lfirst(cell)))
				return NULL;
		}
		node = without_relabels(linitial(call.args));
	}
	return (const Var *) node;
}

/* The statistics may be missing or wrong, but then the engine has not sent the values. */
static bool
has_many_values(const Program *program, const Source *source, AttrNumber attnum)
{
	ListCell *cell;

	foreach(cell, source->columns)
	{
		const SourceColumn *column = lfirst(cell);

		if (column->key.attnum == attnum && column->derivation == NULL &&
			column->values.count < column->nvalues &&
			column->max_values >= program->max_values)
			return true;
	}
	return gpuq6_distinct_values(source->rel, attnum) >
		   Min(MANY_VALUES, program->max_values);
}

bool
gpuq6_is_derived(const Program *program, const Node *node)
{
	const Var *var;

	if (IsA(node, Var) || program->reads_outputs || program->hides_rows)
		return false;
	var = derived_from(program, node);
	return var != NULL && var->varattno > 0 &&
		   program->peers[var->varno]->rel->kind == REL_TABLE &&
		   has_many_values(program, program->peers[var->varno]->source, var->varattno);
}

/* It has nothing of how or where the query spells it. */
static Expr *
make_derivation(const Program *program, const Node *node)
{
	CallParts call = call_of(node);
	List	 *args;

	if (call.args == NIL)
	{
		CaseTestExpr *attribute = makeNode(CaseTestExpr);

		attribute->typeId = exprType(node);
		attribute->typeMod = -1;
		return (Expr *) attribute;
	}
	args = (List *) gpuq6_insert_arguments((Node *) list_copy_tail(call.args, 1),
										   program->arguments);
	args = lcons(make_derivation(program, without_relabels(linitial(call.args))), args);
	return (Expr *) makeFuncExpr(call.function, exprType(node), args, InvalidOid,
								 call.collation, COERCE_EXPLICIT_CALL);
}

/* For an expression that gpuq6_is_derived() accepts. */
Value
gpuq6_lower_derived(Program *program, const Node *node)
{
	const Var *var = derived_from(program, node);
	Program	  *scanner = program->peers[var->varno];
	ColumnKey  key = gpuq6_derived_column(scanner->source, var->varattno,
										  make_derivation(program, node), GetUserId());

	return gpuq6_column_value(program, scanner, &key, exprType(node));
}
