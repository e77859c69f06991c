/*
 * in_list.c
 *	  IN, ANY and ALL.
 *
 * In general these are a chain of comparisons.  A longer list that is tested for
 * equality becomes the bounds of the intervals that it covers: a value is in the
 * list if it lies past an odd number of them.  One kernel then serves lists of any
 * length.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "pg/lower/expr.h"
#include "pg/lower/functions.h"
#include "pg/lower/in_list.h"

/* Up to here a chain is quicker than a search. */
#define MAX_CHAINED 4

typedef struct Elements
{
	int	   count;
	Value *values;
} Elements;

static Elements
argument_elements(Program *program, Datum datum)
{
	ArrayType	   *array = DatumGetArrayTypeP(datum);
	const TypeInfo *type = gpuq6_type_info(ARR_ELEMTYPE(array));
	Elements elements = {.count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array))};
	ArrayIterator  iterator = array_create_iterator(array, 0, NULL);
	NullableDatum *datums =
		palloc_extended(elements.count * sizeof(NullableDatum), MCXT_ALLOC_HUGE);

	elements.values = palloc_extended(elements.count * sizeof(Value), MCXT_ALLOC_HUGE);
	for (int i = 0; i < elements.count &&
					array_iterate(iterator, &datums[i].value, &datums[i].isnull);
		 i++)
		elements.values[i] = datums[i].isnull ? gpuq6_null_value(program, type)
											  : gpuq6_datum_value(type, &datums[i]);
	return elements;
}

static int
compare_places(const void *a, const void *b)
{
	return (((const Range *) a)->min > ((const Range *) b)->min) -
		   (((const Range *) a)->min < ((const Range *) b)->min);
}

/*
 * Returns how many elements some value can equal, or -1 if one is not to be
 * searched for.
 */
static int
place_elements(const Value *value, Elements elements, Range *places, bool *has_null)
{
	int count = 0;

	for (int i = 0; i < elements.count; i++)
	{
		*has_null |= elements.values[i].is_null;
		if (elements.values[i].is_null)
			continue;
		if (!gpuq6_place_argument(value, &elements.values[i], &places[count]) ||
			!range_within(places[count], (Range){PG_INT64_MIN + 1, PG_INT64_MAX - 1}))
			return -1;
		count += !range_is_empty(places[count]);
	}
	qsort(places, count, sizeof(Range), compare_places);
	return count;
}

/* IR_NONE if the elements do not allow it. */
static IrRef
search_elements(Program *program, const Value *value, Elements elements)
{
	Range *places = palloc_extended(elements.count * sizeof(Range), MCXT_ALLOC_HUGE);
	bool   has_null = false;
	int	   count = place_elements(value, elements, places, &has_null);
	int64 *bounds;
	ProgramArray array = {.header = {SUMMARY_EMPTY, sizeof(int64)}};
	uint32		*nbounds = &array.header.count;
	IrRef		 ref;
	IrRef		 within;

	if (count <= 0)
		return IR_NONE;
	array.elements = bounds = palloc_extended((2 * (size_t) count + 1) * sizeof(int64),
											  MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	for (int i = 0; i < count; i++)
	{
		if (*nbounds > 0 && bounds[*nbounds - 1] >= places[i].min)
			(*nbounds)--;
		else
			bounds[(*nbounds)++] = (int64) places[i].min;
		bounds[(*nbounds)++] = (int64) places[i].max + 1;
	}

	/* The ends let the engine skip segments, and keep the search within 64 bits. */
	ref = gpuq6_sortable_ref(program, value, value->scale);
	within = gpuq6_ir(program, IR_LE, gpuq6_ir_arg(program, bounds[0], 32), ref);
	within = gpuq6_ir(
		program, IR_AND, within,
		gpuq6_ir(program, IR_LT, ref, gpuq6_ir_arg(program, bounds[*nbounds - 1], 32)));
	ref = gpuq6_ir(program, IR_SEARCH,
				   gpuq6_ir_array(program, IR_BOUNDS, IR_NONE, &array), ref);
	ref = gpuq6_ir(program, IR_AND, within, gpuq6_ir_by(program, IR_MOD, ref, 2));
	return has_null ? gpuq6_ir(program, IR_OR, ref, gpuq6_ir_null(program)) : ref;
}

IrRef
gpuq6_lower_in_list(Program *program, ScalarArrayOpExpr *expr)
{
	Comparison comparison = gpuq6_comparison_of(expr->opno);
	Value	   value;
	Value	   array;
	Elements   elements;
	IrRef	   ref;

	if (comparison == 0)
		return gpuq6_refuse_construct(program, psprintf("operator %s with ANY or ALL",
														format_operator(expr->opno)))
			.ref;
	if (!IsA(lsecond(expr->args), Param))
		return gpuq6_refuse_construct(
				   program, "ANY or ALL over an array that differs from row to row")
			.ref;

	value = gpuq6_lower_operand(program, linitial(expr->args));
	value = gpuq6_computed(program, &value);
	array = gpuq6_lower_expr(program, lsecond(expr->args));
	if (array.is_null || program->refusal != NULL)
		return gpuq6_null_after(program, gpuq6_type_info(exprType((Node *) expr)),
								&value)
			.ref;
	elements = argument_elements(program, array.argument->value);

	if (elements.count > MAX_CHAINED && comparison == (expr->useOr ? CMP_EQ : CMP_NE) &&
		(ref = search_elements(program, &value, elements)) != IR_NONE)
		return expr->useOr ? ref : gpuq6_ir_unary(program, IR_NOT, ref);

	/* Even with no elements, the value is evaluated. */
	ref = gpuq6_ir_by(
		program, expr->useOr ? IR_LT : IR_LE,
		gpuq6_ir_by(program, IR_MUL, gpuq6_ir_not_null(program, value.ref), 0), 0);
	for (int i = 0; i < elements.count && program->refusal == NULL; i++)
	{
		IrRef test = gpuq6_compare(program, comparison, &value, &elements.values[i],
								   expr->inputcollid);

		ref =
			i == 0 ? test : gpuq6_ir(program, expr->useOr ? IR_OR : IR_AND, ref, test);
	}
	return ref;
}
