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

#include "access/detoast.h"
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
#include "pg/decimal.h"
#include "pg/guard.h"
#include "pg/lower/codebook.h"
#include "pg/lower/lookup.h"

/* Each costs a subtransaction.  All values after so many fault untried. */
#define MAX_ERRORS 10000

/* Of the results in a pool; further ones fault. */
#define MAX_POOL_BYTES (256 << 20)

/* A longer numeric has no code anyway. */
#define MAX_NUMERIC_BYTES 64

typedef struct Lookup
{
	const TypeInfo *type; /* of the results */
	const Codebook *inputs;
	Codebook	   *pool;
	Strings			strings;
	ExprState	   *state;
	ExprContext	   *econtext;
	uint64			deadline_ns;

	/* There is one result more than strings, that for NULL. */
	uint32 ndone;
	Vector results;
	Datum *numerics; /* until their scale is known */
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
		return (*column)->varattno <= 0 ||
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

static void
store_result(Lookup *lookup, uint32 row, Datum datum)
{
	const TypeInfo *type = lookup->type;

	if (type->class == CLASS_NUMERIC
			? toast_raw_datum_size(datum) > MAX_NUMERIC_BYTES
			: type->class == CLASS_CODED &&
				  lookup->pool->pool.capacity_bytes > MAX_POOL_BYTES)
		gpuq6_vector_mark(&lookup->results, row, MARK_UNFIT);
	else if (type->class == CLASS_NUMERIC)
		lookup->numerics[row] = PointerGetDatum(PG_DETOAST_DATUM_COPY(datum));
	else if (type->class == CLASS_FLOAT)
		gpuq6_vector_set(&lookup->results, row,
						 float8_key(type->encoding == ENCODE_FLOAT4
										? DatumGetFloat4(datum)
										: DatumGetFloat8(datum)));
	else if (type->class != CLASS_CODED)
		gpuq6_vector_set(&lookup->results, row,
						 gpuq6_encode_simple(type->encoding, datum));
	else
		gpuq6_vector_set(&lookup->results, row, gpuq6_pool_add(lookup->pool, datum));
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

		if (isnull)
			gpuq6_vector_mark(&lookup->results, lookup->ndone, MARK_NULL);
		else
			store_result(lookup, lookup->ndone, result);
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
			gpuq6_vector_mark(&lookup->results, lookup->ndone++, MARK_UNFIT);
		MemoryContextDelete(memory);
	}
	ExecDropSingleTupleTableSlot(lookup->econtext->ecxt_scantuple);
	FreeExprContext(lookup->econtext, true);
}

/* Stores the results at the greatest of their scales, and returns that. */
static int
scale_numerics(Lookup *lookup, Vector *display_scales)
{
	int scale = 0;

	for (uint32 i = 0; i < lookup->ndone; i++)
	{
		if (lookup->numerics[i] != 0 &&
			gpuq6_display_scale(lookup->numerics[i]) <= MAX_QUOTIENT_SCALE)
			scale = Max(scale, gpuq6_display_scale(lookup->numerics[i]));
	}
	for (uint32 i = 0; i < lookup->ndone; i++)
	{
		Datum  numeric = lookup->numerics[i];
		Scaled scaled =
			numeric != 0 ? gpuq6_numeric_scaled(numeric, scale) : (Scaled){0};
		bool fits = scaled.fits && gpuq6_display_scale(numeric) <= scale;

		gpuq6_vector_set(display_scales, i,
						 fits ? gpuq6_display_scale(numeric) : scale);
		if (fits)
			gpuq6_vector_set(&lookup->results, i, scaled.value);
		else if (numeric != 0)
			gpuq6_vector_mark(&lookup->results, i, MARK_UNFIT);
	}
	return scale;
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
	bool   is_strict = lookup->results.marks[count] == MARK_NULL;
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
	Value  input = gpuq6_dictionary_value(program, column->varattno);
	Lookup lookup = {.type = gpuq6_type_info(exprType((Node *) expr)),
					 .inputs = input.codebook,
					 .deadline_ns = program->deadline_ns};
	Value  result = gpuq6_value(lookup.type, 0);
	Vector display_scales;

	/* The scale of numerics would depend on hidden rows, and with it what overflows. */
	if (program->hides_rows &&
		(contain_leaked_vars((Node *) expr) || lookup.type->class == CLASS_NUMERIC))
		return gpuq6_refuse_value(program, "under row security, only leakproof "
										   "functions can be applied to a dictionary");
	if (!program->is_trial && gpuq6_guard_refusal() != NULL)
		return gpuq6_refuse_value(program, gpuq6_guard_refusal());
	if (!gpuq6_enumerate(program, input.codebook, max_values))
		return gpuq6_refuse_value(program, NULL);

	lookup.strings = gpuq6_codebook_strings(input.codebook);
	if (lookup.type->class == CLASS_CODED)
		result.codebook = lookup.pool = gpuq6_pool(program, lookup.type);
	if (lookup.type->class == CLASS_NUMERIC)
		lookup.numerics = palloc0((lookup.strings.count + 1) * sizeof(Datum));
	gpuq6_vector_init(&lookup.results, false);
	gpuq6_vector_reserve(&lookup.results, lookup.strings.count + 1);
	if (program->is_trial)
		gpuq6_vector_mark(&lookup.results, lookup.ndone++, MARK_NULL);
	else
		evaluate(program, &lookup, expr, column);
	if (lookup.ndone <= lookup.strings.count)
		return gpuq6_refuse_value(
			program, "evaluating a function for each distinct value takes too long");

	if (lookup.type->class == CLASS_NUMERIC)
	{
		gpuq6_vector_init(&display_scales, false);
		gpuq6_vector_reserve(&display_scales, lookup.ndone);
		result.scale = scale_numerics(&lookup, &display_scales);
		if (display_scales.piece.summary.range.min < result.scale)
			result.display_scale =
				look_up(program, &lookup, &input, max_values, &display_scales);
	}
	result.ref = look_up(program, &lookup, &input, max_values, &lookup.results);
	if (lookup.type->class == CLASS_FLOAT)
		result.ref = gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY, result.ref);
	return result;
}
