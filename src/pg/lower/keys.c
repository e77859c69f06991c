/*
 * keys.c
 *	  Grouping by a value, and giving it back.
 *
 * A key is an integer that is the same for just the values that SQL takes as equal.
 * Those may still look different, as do 1.0 and 1.00, or 0 and -0.  A cell of the
 * first pipeline then keeps a WITNESS: how one of the group's own values looks.
 *
 * A key that has no equality is the same only for values that look the same.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "pg/lower/buckets.h"
#include "pg/lower/codebook.h"
#include "pg/lower/expr.h"
#include "pg/lower/keys.h"
#include "pg/lower/output.h"

#define WITNESS 0

/* "equality" is the operator that SQL would use, or InvalidOid if there is none. */
IrRef
gpuq6_equality_ref(Program *program, const Value *value, Oid equality, Oid collation)
{
	if (program->refusal != NULL)
		return 0;
	if (value->type->class == CLASS_OTHER ||
		(OidIsValid(equality) &&
		 (equality >= FirstGenbkiObjectId ||
		  equality != lookup_type_cache(value->type->oid, TYPECACHE_EQ_OPR)->eq_opr)))
		return gpuq6_refuse(program,
							psprintf("this equality of %s values is not supported",
									 format_type_be(value->type->oid)));
	if (value->type->class != CLASS_CODED)
		return gpuq6_sortable_ref(program, value, value->scale);
	if (!OidIsValid(equality) || gpuq6_codes_are_distinct(value, collation))
		return value->ref;
	return gpuq6_order(program, value, collation, MAX_VALUES).rank;
}

static bool
finish_key(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	const Codebook *codebook = output->input.codebook;
	bool			has_witness = output->cells[WITNESS] != NO_CELL;
	int128_t		witness = has_witness
								  ? wide_value(group->cells[output->cells[WITNESS]].value)
								  : output->input.scale;
	int128_t		key;

	result->isnull = group->key_is_null[output->variety];
	if (result->isnull)
		return true;
	key = gpuq6_bucket_start(output->buckets, group->keys[output->variety]);
	if (output->is_tagged)
		result->value = gpuq6_tagged_datum(output, key);
	else if (output->type->class == CLASS_NUMERIC)
		result->value = gpuq6_output_datum(output, key, (int) witness);
	else if (has_witness || codebook == NULL || codebook->column == NULL)
		result->value = gpuq6_output_datum(output, has_witness ? witness : key, 0);
	else
		result->value = gpuq6_codebook_datum(codebook, &group->strings[output->variety],
											 group->number);
	return true;
}

static Value
lower_key_of_group(Program *program, const Output *output)
{
	Value value = output->input;
	IrRef key = gpuq6_ir_unary(program, IR_COLUMN, output->variety);

	value.ref = gpuq6_bucket_start_ref(program, output->buckets, key);
	value.stored_key = IR_NONE;
	if (output->is_tagged)
		return gpuq6_untagged(program, value);
	if (output->type->class == CLASS_FLOAT)
		value.ref = gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY, key);
	else if (output->cells[WITNESS] == NO_CELL)
		return value;
	else if (output->type->class == CLASS_NUMERIC)
		value.display_scale = gpuq6_cell_ref(program, output->cells[WITNESS]);
	else
		value.ref =
			gpuq6_ir_when(program, gpuq6_cell_ref(program, output->cells[WITNESS]),
						  gpuq6_ir_not_null(program, key));
	return value;
}

/* Adds the output for the key that will have this number. */
IrKey
gpuq6_lower_key(Program *program, int number, Expr *expr, Oid equality)
{
	Value lowered = gpuq6_lower_expr(program, expr);
	Value value = gpuq6_computed(program, &lowered);
	IrKey key = {
		gpuq6_equality_ref(program, &value, equality, exprCollation((Node *) expr)),
		IR_NONE};
	Output *output = gpuq6_add_output(program, value.type);
	IrRef	witness = IR_NONE;

	output->finish = finish_key;
	output->lower = lower_key_of_group;
	output->input = value;
	output->variety = number;

	if (!OidIsValid(equality) &&
		(value.type->class == CLASS_FLOAT || value.display_scale != IR_NONE))
	{
		output->is_tagged = value.type->class == CLASS_NUMERIC;
		key.value = output->is_tagged
						? gpuq6_tagged_ref(program, &value)
						: gpuq6_ir_unary(program, IR_FLOAT_KEY, value.ref);
		return key;
	}

	if (value.type->class == CLASS_FLOAT)
		witness = gpuq6_ir_unary(program, IR_FLOAT_KEY, value.ref);
	else if (value.display_scale != IR_NONE)
		witness = gpuq6_ir_when(program, value.display_scale,
								gpuq6_ir_not_null(program, value.ref));
	else if (value.type->class == CLASS_CODED && key.value != value.ref)
		witness = value.ref;
	else if (value.type->class == CLASS_CODED)
		key.column = value.codebook->column_number;

	if (value.type->class != CLASS_FLOAT && value.type->class != CLASS_CODED)
		key.value = gpuq6_bucket_number(program, key.value, &output->buckets);

	/*
	 * The least code is that of the value met first, which the stock plan would
	 * show.
	 */
	if (witness != IR_NONE)
		output->cells[WITNESS] = gpuq6_ir_accumulate(
			program, 0, value.type->class == CLASS_CODED ? CELL_MIN : CELL_MAX,
			witness);
	return key;
}
