/*
 * vars.c
 *	  The attributes of a query's relations, in whichever program needs them.
 *
 * A table's column is imported as it is stored, so all that can be done with it where
 * the table is scanned can be done after a join.  The target of a subquery is computed
 * from its groups, and then imported.  Of a streamed relation only the number of the
 * row is, which indexes an array of each attribute.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "pg/lower/datums.h"
#include "pg/lower/expr.h"
#include "pg/lower/vars.h"
#include "pg/offload.h"

/* An attribute of a streamed relation, as the arrays of any program. */
typedef struct StreamedColumn
{
	AttrNumber	 attnum;
	Value		 value; /* without its refs */
	ProgramArray elements;
	ProgramArray display_scales; /* if they differ */
} StreamedColumn;

/* What a column holds, taken as it is for a value of the type. */
Value
gpuq6_column_value(Program *program, Program *scanner, const ColumnKey *key, Oid type)
{
	bool  is_coded = key->encoding == ENCODE_DICTIONARY;
	IrRef number = gpuq6_use_column(scanner, key);
	Value value =
		gpuq6_value(gpuq6_type_info(type), gpuq6_ir_unary(scanner, IR_COLUMN, number));

	value.ref = gpuq6_import(program, scanner, value.ref, is_coded ? &number : NULL);
	if (!is_coded)
		return value;
	value.codebook = gpuq6_codebook_create(value.type->oid);
	value.codebook->column = gpuq6_source_column(scanner->source, key);
	value.codebook->column_number = number;
	return value;
}

static Value
stored_value(Program *program, Program *scanner, AttrNumber attnum)
{
	ColumnKey keys[MAX_ATTRIBUTE_COLUMNS];
	int		  nkeys = gpuq6_attribute_columns(scanner->source->rel, attnum,
											  program->hides_rows, keys);
	Value	  value = gpuq6_column_value(program, scanner, keys, keys[0].type);

	value.scale = (int) gpuq6_source_column(scanner->source, keys)->key.scale;
	if (nkeys > 1)
		value.display_scale =
			gpuq6_column_value(program, scanner, &keys[1], INT4OID).ref;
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

/* A refusal here is for good, and is the subquery's. */
static Value
target_value(Program *program, Program *scanner, AttrNumber attnum)
{
	Program *inner = scanner->sides[0];
	Value	 lowered =
		gpuq6_lower_expr(inner, list_nth(scanner->rel->subquery->targets, attnum - 1));
	Value  value = gpuq6_computed(inner, &lowered);
	bool   is_float = value.type->class == CLASS_FLOAT;
	IrRef *column = NULL;

	scanner->is_unscannable |= inner->refusal != NULL;
	if (value.codebook != NULL && value.codebook->column != NULL)
	{
		value.codebook =
			memcpy(palloc(sizeof(Codebook)), value.codebook, sizeof(Codebook));
		column = &value.codebook->column_number;
	}
	value.ref = gpuq6_import(
		program, inner,
		is_float ? gpuq6_ir_unary(inner, IR_FLOAT_KEY, value.ref) : value.ref, column);
	if (is_float)
		value.ref = gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY, value.ref);
	if (value.display_scale != IR_NONE)
		value.display_scale = gpuq6_import(program, inner, value.display_scale, NULL);
	value.stored_key = IR_NONE;
	return value;
}

/* Made once for each execution.  Each has a pool of its own. */
static const StreamedColumn *
streamed_column(Source *source, const Var *var, bool as_codes)
{
	const TypeInfo *type = gpuq6_type_info(var->vartype);
	StreamedColumn *column;
	DatumTable		table;
	ListCell	   *cell;

	as_codes |= type->class == CLASS_CODED;
	foreach(cell, source->arrays)
	{
		column = lfirst(cell);
		if (column->attnum == var->varattno &&
			(column->value.codebook != NULL) == as_codes)
			return column;
	}

	gpuq6_datums_init(&table, type, as_codes ? gpuq6_codebook_create(type->oid) : NULL,
					  source->nrows);
	for (uint32 row = 0; row < source->nrows; row++)
		gpuq6_datums_set(&table, row, source->rows[row][var->varattno - 1]);
	gpuq6_datums_finish(&table, source->nrows);

	column = palloc0(sizeof(StreamedColumn));
	column->attnum = var->varattno;
	column->value = gpuq6_value(type, IR_NONE);
	column->value.scale = table.scale;
	column->value.codebook = table.pool;
	column->elements = gpuq6_pack_codes(NULL, &table.values, source->nrows);
	if (table.scales_differ)
		column->display_scales =
			gpuq6_pack_codes(NULL, &table.display_scales, source->nrows);
	source->arrays = lappend(source->arrays, column);
	return column;
}

static Value
streamed_value(Program *program, Program *scanner, const Var *var, bool as_codes)
{
	const StreamedColumn *column;
	IrRef				  row;
	Value				  value;

	if (gpuq6_type_info(var->vartype)->class == CLASS_OTHER)
		return gpuq6_refuse_construct(program, "a column of a pseudo-type");
	column = streamed_column(scanner->source, var, as_codes);
	row = gpuq6_import(program, scanner, gpuq6_ir_unary(scanner, IR_MATCH, 0), NULL);
	value = column->value;
	value.ref = gpuq6_look_up(program, NULL, 0, column->elements, row);
	if (column->display_scales.elements != NULL)
		value.display_scale =
			gpuq6_look_up(program, NULL, 0, column->display_scales, row);
	if (value.type->class == CLASS_FLOAT && !as_codes)
		value.ref = gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY, value.ref);
	return value;
}

Value
gpuq6_var_value(Program *program, const Var *var)
{
	Program *scanner = program->peers[var->varno];

	if (var->varattno == ROW_EXISTS_ATTRIBUTE)
		return gpuq6_value(
			gpuq6_type_info(BOOLOID),
			gpuq6_import(program, scanner, gpuq6_ir_const(scanner, true), NULL));
	if (var->varattno <= 0)
		return gpuq6_refuse_construct(program,
									  "a system column or whole-row reference");
	switch (scanner->rel->kind)
	{
		case REL_TABLE:
			return stored_value(program, scanner, var->varattno);
		case REL_GROUPS:
			return target_value(program, scanner, var->varattno);
		default:
			return streamed_value(program, scanner, var, false);
	}
}

/* Whatever its type, so that it can index a table of results. */
Value
gpuq6_var_as_codes(Program *program, const Var *var)
{
	Program	 *scanner = program->peers[var->varno];
	ColumnKey key;

	if (scanner->rel->kind == REL_STREAM)
		return streamed_value(program, scanner, var, true);
	if (scanner->rel->kind == REL_GROUPS)
		return gpuq6_type_info(var->vartype)->class == CLASS_CODED
				   ? target_value(program, scanner, var->varattno)
				   : gpuq6_refuse_value(program,
										"the subquery's result has no dictionary");
	key = gpuq6_encoded_column(scanner->source->rel, var->varattno, ENCODE_DICTIONARY);
	return gpuq6_column_value(program, scanner, &key, key.type);
}

/* Something that is NULL where the attribute is.  That needs no dictionary. */
IrRef
gpuq6_var_presence(Program *program, const Var *var)
{
	Program	 *scanner = program->peers[var->varno];
	ColumnKey key;

	if (scanner->rel->kind != REL_TABLE || var->varattno <= 0 ||
		gpuq6_type_info(var->vartype)->class != CLASS_CODED)
		return gpuq6_var_value(program, var).ref;
	key = gpuq6_encoded_column(scanner->source->rel, var->varattno, ENCODE_PRESENCE);
	return gpuq6_column_value(program, scanner, &key, BOOLOID).ref;
}

/* A guess; negative if there is none. */
double
gpuq6_var_distinct_values(const Program *program, const Var *var)
{
	const Program *scanner = program->peers[var->varno];

	if (scanner->rel->kind == REL_TABLE)
		return gpuq6_distinct_values(scanner->source->rel, var->varattno);
	return scanner->rel->kind == REL_STREAM ? (double) scanner->source->nrows : -1;
}
