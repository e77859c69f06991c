/*
 * lookup.c
 *	  Any built-in expression of one column, as a table of its results.
 *
 * PostgreSQL evaluates the expression once for each value in the column's
 * dictionary, so its meaning is exactly PostgreSQL's.  But a dictionary has values
 * that this snapshot or this user must not see.  So no function may be a user's or
 * call one, and under row security each must be leakproof.  No message is shown.
 * An error makes that element fault, which counts only if a row gets there.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "common/clock.h"
#include "pg/arguments.h"
#include "pg/guard.h"
#include "pg/lower/datums.h"
#include "pg/lower/lookup.h"
#include "pg/lower/vars.h"

/* Each costs a subtransaction.  All values after so many fault untried. */
#define MAX_ERRORS 10000

typedef struct Lookup
{
	const Codebook *inputs;
	Strings			strings;
	ExprState	   *state;
	ExprContext	   *econtext;
	uint64			deadline_ns;

	/* There is one result more than strings, that for NULL. */
	uint32	   ndone;
	DatumTable results;
} Lookup;

/*
 * Others that are merely stable read tables or the catalog, test domains, call a user's
 * casts, or tell how a value is stored.  These depend on settings alone.
 */
static bool
is_harmless_stable(const char *name)
{
	static const char *const prefixes[] = {
		"age",		 "anytextcat",	"array_to_string",
		"cash_",	 "concat",		"convert",
		"date",		 "extract",		"format",
		"interval_", "length",		"make_timestamptz",
		"money",	 "numeric",		"textanycat",
		"time",		 "to_char",		"to_date",
		"to_number", "to_timestamp"};

	for (size_t i = 0; i < lengthof(prefixes); i++)
	{
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	}
	return false;
}

static bool
is_unsuitable_function(Oid function, void *context)
{
	return function >= FirstGenbkiObjectId ||
		   (func_volatile(function) != PROVOLATILE_IMMUTABLE &&
			!is_harmless_stable(get_func_name(function)));
}

static bool
is_unsuitable(Node *node, const Var **column)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		if (*column == NULL)
			*column = (const Var *) node;
		return (*column)->varattno <= 0 || (*column)->varno != ((Var *) node)->varno ||
			   (*column)->varattno != ((Var *) node)->varattno ||
			   !gpuq6_is_plain_type((*column)->vartype);
	}

	/*
	 * Built-in code would call the functions of an argument's type, or test a
	 * domain.
	 */
	if (IsA(node, Param))
		return !gpuq6_is_plain_type(exprType(node)) &&
			   gpuq6_type_info(exprType(node))->class != CLASS_OTHER;
	if (IsA(node, CoerceViaIO))
		return !gpuq6_is_plain_type(exprType(node)) ||
			   is_unsuitable((Node *) ((CoerceViaIO *) node)->arg, column);
	return !gpuq6_is_known_node(node) || IsA(node, RowExpr) ||
		   (IsA(node, CaseExpr) && ((CaseExpr *) node)->arg != NULL) ||
		   check_functions_in_node(node, is_unsuitable_function, NULL) ||
		   expression_tree_walker(node, is_unsuitable, column);
}

/* The one column of an expression that can be looked up, or else NULL. */
const Var *
gpuq6_lookup_column(const Program *program, Expr *expr)
{
	const Var *column = NULL;

	if (program->reads_outputs || is_unsuitable((Node *) expr, &column) ||
		gpuq6_type_info(exprType((Node *) expr))->class == CLASS_OTHER)
		return NULL;
	return column;
}

static bool
has_more_to_do(const Lookup *lookup)
{
	return lookup->ndone <= lookup->strings.count && clock_ns() < lookup->deadline_ns;
}

static void
evaluate_rest(void *context)
{
	Lookup		   *lookup = context;
	TupleTableSlot *slot = lookup->econtext->ecxt_scantuple;
	int				level = NewGUCNestLevel();

	(void) set_config_option("client_min_messages", "error", PGC_USERSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
	for (; has_more_to_do(lookup); lookup->ndone++)
	{
		MemoryContext outer =
			MemoryContextSwitchTo(lookup->econtext->ecxt_per_tuple_memory);
		bool  isnull = lookup->ndone == lookup->strings.count;
		Datum result;

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(lookup->econtext);
		slot->tts_isnull[0] = isnull;
		if (!isnull)
			slot->tts_values[0] =
				gpuq6_codebook_datum(lookup->inputs, &lookup->strings, lookup->ndone);
		result = ExecEvalExpr(lookup->state, lookup->econtext, &isnull);
		MemoryContextSwitchTo(outer);

		gpuq6_datums_set(&lookup->results, lookup->ndone,
						 (NullableDatum){result, isnull});
	}
	AtEOXact_GUC(true, level);
}

static Node *
read_first_attribute(Node *node, void *context)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, read_first_attribute, context);
	node = copyObject(node);
	((Var *) node)->varattno = 1;
	return node;
}

static void
evaluate(Program *program, Lookup *lookup, Expr *expr, const Var *column)
{
	TupleDesc desc = CreateTemplateTupleDesc(1);
	Node	 *bound = read_first_attribute(
			gpuq6_insert_arguments((Node *) expr, program->arguments), NULL);

	TupleDescInitEntry(desc, 1, NULL, column->vartype, column->vartypmod, 0);
	fix_opfuncids(bound);
	lookup->econtext = CreateStandaloneExprContext();
	lookup->econtext->ecxt_scantuple =
		ExecStoreAllNullTuple(MakeSingleTupleTableSlot(desc, &TTSOpsVirtual));

	/* A function's cache may be left half made by an error, so each try begins anew. */
	for (int nerrors = 0; has_more_to_do(lookup); nerrors++)
	{
		MemoryContext memory = AllocSetContextCreate(
			CurrentMemoryContext, "gpuq6 lookup", ALLOCSET_SMALL_SIZES);
		MemoryContext outer = MemoryContextSwitchTo(memory);

		lookup->state =
			nerrors < MAX_ERRORS ? ExecInitExpr((Expr *) bound, NULL) : NULL;
		MemoryContextSwitchTo(outer);
		if (lookup->state == NULL || !gpuq6_try(evaluate_rest, lookup))
			gpuq6_vector_mark(&lookup->results.values, lookup->ndone++, MARK_UNFIT);
		MemoryContextDelete(memory);
	}
	ExecDropSingleTupleTableSlot(lookup->econtext->ecxt_scantuple);
	FreeExprContext(lookup->econtext, true);
}

/*
 * If NULL yields NULL the table can do without that element, and may then have no
 * NULL.
 */
static IrRef
look_up(Program *program, const Lookup *lookup, const Value *input, uint32 max_values,
		Vector *elements)
{
	uint32 count = lookup->strings.count;
	bool   is_strict = lookup->results.values.marks[count] == MARK_NULL;
	IrRef  index = input->ref;

	if (is_strict)
		elements->piece.summary.has_nulls =
			memchr(elements->marks, MARK_NULL, count) != NULL;
	else
	{
		IrRef is_null = gpuq6_ir_unary(program, IR_IS_NULL, index);

		index = gpuq6_ir3(program, IR_CHOOSE, gpuq6_ir_arg(program, count, 32), index,
						  is_null);
	}
	return gpuq6_ir(program, IR_LOOKUP,
					gpuq6_code_table(program, input->codebook, max_values, elements,
									 count + !is_strict),
					index);
}

/* "column" is what gpuq6_lookup_column() has found. */
Value
gpuq6_lower_lookup(Program *program, Expr *expr, const Var *column, uint32 max_values)
{
	const TypeInfo *type = gpuq6_type_info(exprType((Node *) expr));
	Value			input = gpuq6_var_as_codes(program, column);
	Lookup lookup = {.inputs = input.codebook, .deadline_ns = program->deadline_ns};
	Value  result = gpuq6_value(type, 0);

	/* The scale of numerics would depend on hidden rows, and with it what overflows. */
	if (program->hides_rows &&
		(contain_leaked_vars((Node *) expr) || type->class == CLASS_NUMERIC))
		return gpuq6_refuse_value(program, "under row security, only leakproof "
										   "functions can be applied to a dictionary");
	if (!program->is_trial && gpuq6_guard_refusal() != NULL)
		return gpuq6_refuse_value(program, gpuq6_guard_refusal());
	if (program->refusal != NULL ||
		!gpuq6_enumerate(program, input.codebook, max_values))
		return gpuq6_refuse_value(program, NULL);

	lookup.strings = gpuq6_codebook_strings(input.codebook);
	if (type->class == CLASS_CODED)
		result.codebook = gpuq6_pool(program, type);
	gpuq6_datums_init(&lookup.results, type, result.codebook, lookup.strings.count + 1);
	while (program->is_trial && lookup.ndone <= lookup.strings.count)
		gpuq6_vector_mark(&lookup.results.values, lookup.ndone++, MARK_NULL);
	if (!program->is_trial)
		evaluate(program, &lookup, expr, column);
	if (lookup.ndone <= lookup.strings.count)
		return gpuq6_refuse_value(
			program, "evaluating a function for each distinct value takes too long");

	gpuq6_datums_finish(&lookup.results, lookup.ndone);
	result.scale = lookup.results.scale;
	if (lookup.results.scales_differ)
		result.display_scale = look_up(program, &lookup, &input, max_values,
									   &lookup.results.display_scales);
	result.ref = look_up(program, &lookup, &input, max_values, &lookup.results.values);
	if (type->class == CLASS_FLOAT)
		result.ref = gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY, result.ref);
	return result;
}
