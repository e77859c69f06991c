/*
 * output.c
 *	  A key or an aggregate, and how its value follows from what the engine returns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "pg/decimal.h"
#include "pg/lower/codebook.h"
#include "pg/lower/output.h"

/* A TAGGED numeric carries its display scale in these low bits. */
#define SCALE_TAG_BITS 8

Output *
gpuq6_add_output(Program *program, const TypeInfo *type)
{
	Output *output = palloc0(sizeof(Output));

	output->type = type;
	for (int i = 0; i < MAX_OUTPUT_CELLS; i++)
		output->cells[i] = NO_CELL;
	program->outputs = lappend(program->outputs, output);
	return output;
}

/* In the pipeline that reads the result. */
Value
gpuq6_output_value(Program *program, int number)
{
	const Output *output = list_nth(program->outputs, number);

	if (output->lower == NULL)
		return gpuq6_refuse_value(program, "only the backend can compute this result");
	return output->lower(program, output);
}

/* The same for a cell. */
IrRef
gpuq6_cell_ref(Program *program, int cell)
{
	return gpuq6_ir_unary(program, IR_COLUMN, ir_result(&program->plan)->nkeys + cell);
}

/*
 * The value of the input's type that an integer stands for; of a float, that is its
 * key.
 */
Datum
gpuq6_output_datum(const Output *output, int128_t value, int display_scale)
{
	Strings strings;

	switch (output->type->class)
	{
		case CLASS_NUMERIC:
			return gpuq6_scaled_numeric(cell_from_int(value), output->input.scale,
										display_scale);
		case CLASS_FLOAT:
			return output->type->oid == FLOAT4OID
					   ? Float4GetDatum((float4) float8_from_key((int64) value))
					   : Float8GetDatum(float8_from_key((int64) value));
		case CLASS_CODED:
			strings = gpuq6_codebook_strings(output->input.codebook);
			if (value < 0 || value >= strings.count)
				elog(ERROR, "the gpuq6 engine returned an unknown code");
			return gpuq6_codebook_datum(output->input.codebook, &strings,
										(uint32) value);
		default:
			return Int64GetDatum((int64) value); /* the narrower types sign-extend */
	}
}

/* Of a numeric whose display scale varies.  It sorts as the value does. */
IrRef
gpuq6_tagged_ref(Program *program, const Value *value)
{
	return gpuq6_ir(program, IR_ADD,
					gpuq6_ir_by(program, IR_MUL, value->ref, 1 << SCALE_TAG_BITS),
					gpuq6_ir_when(program, value->display_scale,
								  gpuq6_ir_not_null(program, value->ref)));
}

Value
gpuq6_untagged(Program *program, Value tagged)
{
	Value value = tagged;

	value.ref = gpuq6_ir_by(program, IR_FLOOR_DIV, tagged.ref, 1 << SCALE_TAG_BITS);
	value.display_scale =
		gpuq6_ir(program, IR_SUB, tagged.ref,
				 gpuq6_ir_by(program, IR_MUL, value.ref, 1 << SCALE_TAG_BITS));
	return value;
}

Datum
gpuq6_tagged_datum(const Output *output, int128_t tagged)
{
	return gpuq6_output_datum(output, tagged >> SCALE_TAG_BITS,
							  (int) (tagged & ((1 << SCALE_TAG_BITS) - 1)));
}
