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
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "common/clock.h"
#include "pg/arguments.h"
#include "pg/guard.h"
#include "pg/lower/datums.h"
#include "pg/lower/derived.h"
#include "pg/lower/lookup.h"
#include "pg/lower/lookup_cache.h"
#include "pg/lower/vars.h"

/* Each costs a subtransaction.  All values after so many fault untried. */
#define MAX_ERRORS 10000

typedef struct ColumnSearch
{
	const Program *program;
	bool takes_derived; /* for a column, rather than the attribute that it is made of */
	Node *column;
} ColumnSearch;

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

/* Whether it is the search's column, which it becomes if it is the first. */
static bool
is_sole_column(Node *node, ColumnSearch *search)
{
	NullableDatum *arguments = search->program->arguments;

	if (search->column == NULL)
		search->column = node;
	if (!IsA(node, Var) || !IsA(search->column, Var))
		return equal(gpuq6_insert_arguments(node, arguments),
					 gpuq6_insert_arguments(search->column, arguments));
	return ((Var *) node)->varattno > 0 && gpuq6_is_plain_type(exprType(node)) &&
		   ((Var *) node)->varno == ((Var *) search->column)->varno &&
		   ((Var *) node)->varattno == ((Var *) search->column)->varattno;
}

static bool
is_column(const Node *node, const ColumnSearch *search)
{
	return IsA(node, Var) ||
		   (search->takes_derived && gpuq6_is_derived(search->program, node) &&
			exprType(node) != BOOLOID);
}

static bool
is_unsuitable(Node *node, ColumnSearch *search)
{
	if (node == NULL)
		return false;
	if (is_column(node, search))
		return !is_sole_column(node, search);

	/*
	 * Built-in code would call the functions of an argument's type, or test a
	 * domain.
	 */
	if (IsA(node, Param))
		return !gpuq6_is_plain_type(exprType(node)) &&
			   gpuq6_type_info(exprType(node))->class != CLASS_OTHER;
	if (IsA(node, CoerceViaIO))
		return !gpuq6_is_plain_type(exprType(node)) ||
			   is_unsuitable((Node *) ((CoerceViaIO *) node)->arg, search);
	return !gpuq6_is_known_node(node) || IsA(node, RowExpr) ||
		   (IsA(node, CaseExpr) && ((CaseExpr *) node)->arg != NULL) ||
		   check_functions_in_node(node, is_unsuitable_function, NULL) ||
		   expression_tree_walker(node, is_unsuitable, search);
}

/* The one column, stored or derived, of an expression that can be looked up; or NULL. */
const Node *
gpuq6_lookup_column(const Program *program, Expr *expr)
{
	ColumnSearch derived = {program, .takes_derived = true};
	ColumnSearch stored = {program, .takes_derived = false};

	if (program->reads_outputs ||
		gpuq6_type_info(exprType((Node *) expr))->class == CLASS_OTHER)
		return NULL;
	if (!is_unsuitable((Node *) expr, &derived))
		return derived.column;
	return derived.column != NULL && !is_unsuitable((Node *) expr, &stored)
			   ? stored.column
			   : NULL;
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
read_first_attribute(Node *node, ColumnSearch *search)
{
	if (node == NULL || !is_column(node, search))
		return expression_tree_mutator(node, read_first_attribute, search);
	return (Node *) makeVar(1, 1, exprType(node), exprTypmod(node), exprCollation(node),
							0);
}

static void
evaluate(Lookup *lookup, Node *bound, const Node *column)
{
	TupleDesc desc = CreateTemplateTupleDesc(1);

	TupleDescInitEntry(desc, 1, NULL, exprType(column), exprTypmod(column), 0);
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

/* If NULL yields NULL the table can do without that element, and may then have no NULL. */
static ProgramArray
pack_results(const Lookup *lookup, Vector *elements)
{
	uint32 count = lookup->strings.count;
	bool   is_strict = lookup->results.values.marks[count] == MARK_NULL;

	if (is_strict)
		elements->piece.summary.has_nulls =
			memchr(elements->marks, MARK_NULL, count) != NULL;
	return gpuq6_pack_codes(lookup->inputs, elements, count + !is_strict);
}

/* False after a refusal.  "bound" has the column as its only attribute. */
static bool
make_table(Program *program, Node *bound, const Node *column, const Codebook *inputs,
		   LookupTable *table)
{
	const TypeInfo *type = gpuq6_type_info(exprType(bound));
	Codebook	   *pool =
		  type->class == CLASS_CODED ? gpuq6_codebook_create(type->oid) : NULL;
	Lookup lookup = {.inputs = inputs,
					 .strings = gpuq6_codebook_strings(inputs),
					 .deadline_ns = program->deadline_ns};

	gpuq6_datums_init(&lookup.results, type, pool, lookup.strings.count + 1);
	while (program->is_trial && lookup.ndone <= lookup.strings.count)
		gpuq6_vector_mark(&lookup.results.values, lookup.ndone++, MARK_NULL);
	if (!program->is_trial)
		evaluate(&lookup, bound, column);
	if (lookup.ndone <= lookup.strings.count)
	{
		gpuq6_refuse(program,
					 "evaluating a function for each distinct value takes too long");
		return false;
	}

	gpuq6_datums_finish(&lookup.results, lookup.ndone);
	*table = (LookupTable){.values = pack_results(&lookup, &lookup.results.values),
						   .scale = lookup.results.scale,
						   .nvalues = lookup.strings.count};
	if (lookup.results.scales_differ)
		table->display_scales = pack_results(&lookup, &lookup.results.display_scales);
	if (pool != NULL)
		table->pool = pool->pool;
	return true;
}

/* False after a refusal. */
static bool
find_table(Program *program, Expr *expr, const Node *column, const Codebook *inputs,
		   uint32 max_values, LookupTable *table)
{
	const SourceColumn *stored = program->is_trial ? NULL : inputs->column;
	ColumnSearch		search = {program, .takes_derived = !IsA(column, Var)};
	Node *bound = gpuq6_insert_arguments(read_first_attribute((Node *) expr, &search),
										 program->arguments);

	fix_opfuncids(bound);
	if (stored != NULL &&
		gpuq6_recall_lookup(stored, bound, Min(max_values, program->max_values), table))
		return true;
	if (!program->is_trial && gpuq6_guard_refusal() != NULL)
		gpuq6_refuse(program, gpuq6_guard_refusal());
	if (!gpuq6_enumerate(program, inputs, max_values) ||
		!make_table(program, bound, column, inputs, table))
		return false;
	if (stored != NULL)
		gpuq6_remember_lookup(stored, bound, table);
	return true;
}

/* "column" is what gpuq6_lookup_column() has found. */
Value
gpuq6_lower_lookup(Program *program, Expr *expr, const Node *column, uint32 max_values)
{
	const TypeInfo *type = gpuq6_type_info(exprType((Node *) expr));
	Value input = IsA(column, Var) ? gpuq6_var_as_codes(program, (const Var *) column)
								   : gpuq6_lower_derived(program, column);
	Value result = gpuq6_value(type, 0);
	IrRef code = input.ref;
	LookupTable table;

	/* The scale of numerics would depend on hidden rows, and with it what overflows. */
	if (program->hides_rows &&
		(contain_leaked_vars((Node *) expr) || type->class == CLASS_NUMERIC))
		return gpuq6_refuse_value(program, "under row security, only leakproof "
										   "functions can be applied to a dictionary");
	if (program->refusal != NULL ||
		!find_table(program, expr, column, input.codebook, max_values, &table))
		return gpuq6_refuse_value(program, NULL);

	if (table.values.header.count > table.nvalues)
	{
		IrRef is_null = gpuq6_ir_unary(program, IR_IS_NULL, code);

		code = gpuq6_ir3(program, IR_CHOOSE, gpuq6_ir_arg(program, table.nvalues, 32),
						 code, is_null);
	}
	result.scale = table.scale;
	if (table.display_scales.elements != NULL)
		result.display_scale = gpuq6_look_up(program, input.codebook, max_values,
											 table.display_scales, code);
	result.ref = gpuq6_look_up(program, input.codebook, max_values, table.values, code);
	if (type->class == CLASS_FLOAT)
		result.ref = gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY, result.ref);
	if (type->class == CLASS_CODED)
	{
		result.codebook = gpuq6_codebook_create(type->oid);
		result.codebook->pool = table.pool;
	}
	return result;
}
