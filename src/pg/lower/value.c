/*
 * value.c
 *	  An SQL value as the IR represents it.
 *
 * Booleans, integers, dates and timestamps are the integers that PostgreSQL
 * uses, infinities included.  A numeric is a scaled integer, and both float types
 * are doubles.  A value of any other type is a code; see codebook.c.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"

#include "pg/decimal.h"
#include "pg/lower/codebook.h"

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
gpuq6_null_value(Program *program, const TypeInfo *type)
{
	Value value = gpuq6_value(type, gpuq6_ir_null(program));

	value.is_null = true;
	if (type->class == CLASS_FLOAT)
		value.ref = gpuq6_ir_unary(program, IR_FLOAT_FROM_INT, value.ref);
	if (type->class == CLASS_CODED)
		value.codebook = gpuq6_pool(program, type);
	return value;
}

/* The result of a strict function with a NULL argument, whose operand may yet fault. */
Value
gpuq6_null_after(Program *program, const TypeInfo *type, const Value *operand)
{
	Value value = gpuq6_null_value(program, type);

	value.is_null = false;
	value.ref = gpuq6_ir_when(program, value.ref,
							  gpuq6_ir_not_null(program, gpuq6_ref(program, operand)));
	return value;
}

/* The datum is not NULL, and outlives the value. */
Value
gpuq6_datum_value(const TypeInfo *type, const NullableDatum *datum)
{
	Value value = gpuq6_value(type, IR_NONE);

	value.argument = datum;
	if (type->class == CLASS_NUMERIC)
		value.scale = gpuq6_display_scale(argument_numeric(&value));
	return value;
}

Value
gpuq6_argument_value(Program *program, const TypeInfo *type, int position)
{
	const NullableDatum *argument = &program->arguments[position];

	return argument->isnull ? gpuq6_null_value(program, type)
							: gpuq6_datum_value(type, argument);
}

/* The same value, with a "ref" even if it is an argument. */
Value
gpuq6_computed(Program *program, const Value *value)
{
	Value computed = *value;

	if (value->argument != NULL && value->type->class == CLASS_CODED)
		computed.codebook = gpuq6_pool(program, value->type);
	computed.ref = gpuq6_ref(program, value);
	computed.argument = NULL;
	return computed;
}

/* Faults outside the type's finite range. */
Value
gpuq6_checked_value(Program *program, const TypeInfo *type, IrRef exact)
{
	return gpuq6_value(type, gpuq6_ir_check(program, exact, type->min, type->max));
}

Value
gpuq6_float_value(Program *program, const TypeInfo *type, IrRef wide)
{
	return gpuq6_value(type, type->oid == FLOAT4OID
								 ? gpuq6_ir_unary(program, IR_FLOAT_NARROW, wide)
								 : wide);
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

	if (value->type->class == CLASS_CODED)
		return gpuq6_ir_arg(
			program,
			gpuq6_pool_add(gpuq6_pool(program, value->type), value->argument->value),
			0);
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
	if (ndigits == 0 || value->is_null)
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

/*
 * An integer that sorts as the value does, unless that is coded.  Adding zero turns
 * minus zero into zero, and changes nothing else.
 */
IrRef
gpuq6_sortable_ref(Program *program, const Value *value, int scale)
{
	IrRef ref = gpuq6_ref_at_scale(program, value, scale);

	if (value->type->class != CLASS_FLOAT)
		return ref;
	ref = gpuq6_ir(program, IR_FLOAT_ADD, ref, gpuq6_ir_float(program, 0.0));
	return gpuq6_ir_unary(program, IR_FLOAT_KEY, ref);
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
