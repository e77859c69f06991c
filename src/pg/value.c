/*
 * value.c
 *	  An SQL value as the IR represents it.
 *
 * Booleans, integers, dates and timestamps are the integers that PostgreSQL
 * uses, infinities included.  A numeric is a scaled integer, and both float types
 * are doubles.  Of other types, the IR knows only whether a value is NULL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/rel.h"

#include "pg/decimal.h"
#include "pg/value.h"

Value
gpuq6_value(const TypeInfo *type, IrRef ref)
{
	return (Value){
		.type = type, .ref = ref, .display_scale = IR_NONE, .stored_key = IR_NONE};
}

Value
gpuq6_refuse_value(Program *program, const char *reason)
{
	return gpuq6_value(gpuq6_type_info(BOOLOID), gpuq6_refuse(program, reason));
}

static Datum
argument_numeric(const Value *value)
{
	return PointerGetDatum(PG_DETOAST_DATUM_PACKED(value->argument->value));
}

Value
gpuq6_argument_value(Program *program, const TypeInfo *type, int position)
{
	Value value = gpuq6_value(type, IR_NONE);

	if (program->arguments == NULL || program->arguments[position].isnull)
	{
		value.ref = gpuq6_ir_null(program);
		if (type->class == CLASS_FLOAT)
			value.ref = gpuq6_ir_unary(program, IR_FLOAT_FROM_INT, value.ref);
		return value;
	}
	value.argument = &program->arguments[position];
	if (type->class == CLASS_NUMERIC)
		value.scale = gpuq6_display_scale(argument_numeric(&value));
	return value;
}

Value
gpuq6_column_value(Program *program, AttrNumber attnum)
{
	ColumnKey keys[MAX_ATTRIBUTE_COLUMNS];
	int		  nkeys = gpuq6_attribute_columns(program->rel, attnum, keys);
	Value	  value =
		gpuq6_value(gpuq6_type_info(keys[0].type), gpuq6_ir_column(program, keys));

	value.scale = (int) keys[0].scale;
	if (nkeys > 1)
		value.display_scale = gpuq6_ir_column(program, &keys[1]);
	if (value.type->class == CLASS_FLOAT)
	{
		value.stored_key = value.ref;
		value.ref = gpuq6_ir_unary(program,
								   value.type->oid == FLOAT4OID ? IR_FLOAT4_FROM_KEY
																: IR_FLOAT8_FROM_KEY,
								   value.stored_key);
	}
	return value;
}

/* Of an argument that is neither numeric nor float. */
int64
gpuq6_argument_integer(const Value *value)
{
	return gpuq6_encode_simple(value->type->encoding, value->argument->value);
}

double
gpuq6_argument_float(const Value *value)
{
	Datum datum = value->argument->value;

	return value->type->oid == FLOAT4OID ? DatumGetFloat4(datum)
										 : DatumGetFloat8(datum);
}

/* Small values of these types are accidents, and should not get their own kernel. */
int
gpuq6_argument_bits(const TypeInfo *type)
{
	return type->oid == TIMESTAMPOID || type->oid == TIMESTAMPTZOID ? 64 : 0;
}

static IrRef
argument_ref(Program *program, const Value *value, int scale)
{
	Scaled scaled;

	if (value->type->class == CLASS_FLOAT)
		return gpuq6_ir_unary(
			program, IR_FLOAT8_FROM_KEY,
			gpuq6_ir_arg(program, float8_key(gpuq6_argument_float(value)), 64));
	if (value->type->class != CLASS_NUMERIC)
		return gpuq6_ir_arg(program, gpuq6_argument_integer(value),
							gpuq6_argument_bits(value->type));

	scaled = gpuq6_numeric_scaled(argument_numeric(value), scale);
	if (!scaled.fits)
		return gpuq6_refuse(
			program, "a numeric constant is NaN, infinite, or has too many digits");
	return gpuq6_ir_arg(program, scaled.value, 0);
}

/* "scale" is at least the value's own. */
IrRef
gpuq6_ref_at_scale(Program *program, const Value *value, int scale)
{
	int ndigits = scale - value->scale;

	if (value->argument != NULL)
		return argument_ref(program, value, scale);
	if (ndigits == 0)
		return value->ref;
	if (ndigits >= DECIMAL_MAX_DIGITS)
		return gpuq6_refuse(program,
							"the scales of two numeric values are too far apart");
	return gpuq6_ir(program, IR_MUL, value->ref,
					gpuq6_ir_const(program, gpuq6_power_of_ten(ndigits)));
}

IrRef
gpuq6_ref(Program *program, const Value *value)
{
	return gpuq6_ref_at_scale(program, value, value->scale);
}

IrRef
gpuq6_display_scale_ref(Program *program, const Value *value)
{
	return value->display_scale != IR_NONE ? value->display_scale
										   : gpuq6_ir_const(program, value->scale);
}

/* For computing with: an infinite date or timestamp faults. */
IrRef
gpuq6_finite_ref(Program *program, const Value *value)
{
	IrRef ref = gpuq6_ref(program, value);

	if (value->type->class != CLASS_TIME)
		return ref;
	return gpuq6_ir_check(program, ref, value->type->min, value->type->max);
}
