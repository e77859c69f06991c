/*
 * program.c
 *	  A query's IR while it is being built.
 *
 * Equal expressions and accumulators are shared.  Arguments never are, or the
 * shape would depend on which literals happen to be equal.
 *
 * After a refusal, building goes on harmlessly and its result is ignored, so
 * that only the outermost caller has to check.
 */
#include "postgres.h"

#include "pg/lower/program.h"

Program *
gpuq6_program_create(Source *source, NullableDatum *arguments)
{
	Program *program = palloc(sizeof(Program));

	memset(program, 0, offsetof(Program, pipelines));
	program->source = source;
	program->arguments = arguments;
	program->plan = (IrPlan){.pipelines = program->pipelines,
							 .exprs = program->exprs,
							 .keys = program->keys,
							 .accumulators = program->accumulators,
							 .consts = program->consts,
							 .arrays = program->arrays,
							 .fields = program->fields,
							 .joins = program->joins,
							 .partials = program->partials};
	return program;
}

/* The next attempt will use what the source has learned of its columns. */
void
gpuq6_program_restart(Program *program)
{
	gpuq6_program_undo(program, &(IrCounts){0});
	program->pools = NIL;
	program->outputs = NIL;
	program->reads_outputs = false;
}

/* Takes back a refusal, and all that has been added since the counts were these. */
void
gpuq6_program_undo(Program *program, const IrCounts *earlier)
{
	program->refusal = NULL;
	program->plan.counts = *earlier;
}

IrRef
gpuq6_refuse(Program *program, const char *reason)
{
	if (program->refusal == NULL)
		program->refusal = reason;
	return 0;
}

static IrRef
refuse_size(Program *program, int limit, const char *what)
{
	return gpuq6_refuse(program,
						psprintf("the query needs more than %d %s", limit, what));
}

/* Finds or appends an element, and returns its position. */
static IrRef
intern(Program *program, void *array, uint16 *count, int limit, const void *element,
	   size_t size, const char *what)
{
	if (program->refusal != NULL)
		return 0;
	for (int i = *count - 1; i >= 0; i--)
	{
		if (memcmp((char *) array + i * size, element, size) == 0)
			return i;
	}
	if (*count == limit)
		return refuse_size(program, limit, what);
	memcpy((char *) array + *count * size, element, size);
	return (*count)++;
}

#define INTERN(program, array, count, element, what) \
	intern(program, (program)->array, &(program)->plan.counts.count, \
		   lengthof((program)->array), element, sizeof(*(element)), what)

IrRef
gpuq6_ir3(Program *program, IrOp op, IrRef a, IrRef b, IrRef c)
{
	IrExpr expr = {.op = op, .operand = {a, b, c}};

	if (program->refusal != NULL)
		return 0;
	expr.type = ir_result_type(program->exprs, &expr);
	return INTERN(program, exprs, nexprs, &expr, "operations");
}

/* For values that follow from the query's shape.  A user's value is an argument. */
IrRef
gpuq6_ir_const(Program *program, int128_t value)
{
	Wide wide = wide_from(value);

	return gpuq6_ir_unary(program, IR_CONST,
						  INTERN(program, consts, nconsts, &wide, "scales"));
}

IrRef
gpuq6_ir_float(Program *program, double value)
{
	return gpuq6_ir_unary(program, IR_FLOAT8_FROM_KEY,
						  gpuq6_ir_const(program, float8_key(value)));
}

IrRef
gpuq6_ir_check(Program *program, IrRef value, int128_t min, int128_t max)
{
	IrRef low = gpuq6_ir_const(program, min);
	IrRef high = gpuq6_ir_const(program, max);

	return gpuq6_ir3(program, IR_CHECK, value, low, high);
}

/* Values that fit in "min_bits" all get the same kernel. */
IrRef
gpuq6_ir_arg(Program *program, int128_t value, int min_bits)
{
	uint16 *count = &program->plan.counts.nargs;

	if (*count == IR_MAX_ARGS)
		return refuse_size(program, IR_MAX_ARGS, "constants");
	program->args[*count] = wide_from(value);
	return gpuq6_ir(program, IR_ARG, (*count)++, min_bits);
}

/* The value where the condition is true, and NULL elsewhere. */
IrRef
gpuq6_ir_when(Program *program, IrRef value, IrRef condition)
{
	IrRef null = gpuq6_ir_null(program);

	if (program->refusal == NULL && program->exprs[value].type == IR_TYPE_FLOAT)
		null = gpuq6_ir_unary(program, IR_FLOAT_FROM_INT, null);
	return gpuq6_ir3(program, IR_CHOOSE, value, null, condition);
}

IrRef
gpuq6_ir_not_null(Program *program, IrRef value)
{
	return gpuq6_ir_unary(program, IR_NOT, gpuq6_ir_unary(program, IR_IS_NULL, value));
}

/* "op" is the leaf.  Only a column's dictionary has no contents. */
IrRef
gpuq6_ir_array(Program *program, IrOp op, IrRef column, const ProgramArray *contents)
{
	ProgramArray own = contents != NULL ? *contents : (ProgramArray){0};
	uint16		*count = &program->plan.counts.narrays;

	for (int i = 0; i < *count; i++)
	{
		if (program->arrays[i].column == column &&
			program->array_contents[i].strings == own.strings &&
			program->array_contents[i].elements == own.elements)
			return gpuq6_ir_unary(program, op, i);
	}
	if (*count == IR_MAX_ARRAYS)
		return refuse_size(program, IR_MAX_ARRAYS, "lookup tables");
	program->arrays[*count] = (IrArray){ir_ops[op].result_type, column};
	program->array_contents[*count] = own;
	return gpuq6_ir_unary(program, op, (*count)++);
}

/* Returns the column's number, which is zero after a refusal. */
IrRef
gpuq6_use_column(Program *program, const ColumnKey *key)
{
	SourceColumn *column = gpuq6_source_column(program->source, key);

	return intern(program, program->columns, &program->plan.counts.ncolumns,
				  IR_MAX_COLUMNS, &column, sizeof(SourceColumn *), "columns");
}

/*
 * Brings an integer of "from" to the program that it is a side of, at any remove, as a
 * field of each side on the way.  If its codes are of a dictionary, *column follows.
 */
IrRef
gpuq6_import(Program *program, Program *from, IrRef ref, IrRef *column)
{
	for (; from != program; from = from->consumer)
	{
		Program *to = from->consumer;
		IrKey export = {ref, column != NULL ? *column : IR_NONE};
		IrField field = {from->side_number,
						 intern(from, from->exports, &from->export.nkeys,
								KERNEL_MAX_KEYS, &export, sizeof(export),
								"columns of a join")};
		IrRef	number;

		if (to == NULL)
			elog(ERROR, "a column of a join is used before it has been joined");
		if (from->refusal != NULL || to->refusal != NULL)
			return gpuq6_refuse(program,
								from->refusal != NULL ? from->refusal : to->refusal);

		number = INTERN(to, fields, nfields, &field, "columns of a join");
		to->columns[IR_FIELD_COLUMN(number)] =
			column != NULL ? from->columns[*column] : NULL;
		if (column != NULL)
			*column = IR_FIELD_COLUMN(number);
		ref = gpuq6_ir_unary(to, IR_FIELD, number);
	}
	return ref;
}

/* Returns its number. */
int
gpuq6_add_pipeline(Program *program, IrPipeline pipeline, const IrKey *keys)
{
	IrCounts *counts = &program->plan.counts;

	if (pipeline.nkeys > KERNEL_MAX_KEYS ||
		counts->nkeys + pipeline.nkeys > IR_MAX_KEYS)
		return refuse_size(
			program, pipeline.nkeys > KERNEL_MAX_KEYS ? KERNEL_MAX_KEYS : IR_MAX_KEYS,
			"keys");
	if (counts->npipelines == IR_MAX_PIPELINES)
		return refuse_size(program, IR_MAX_PIPELINES / 2 - 1,
						   "different DISTINCT inputs");

	pipeline.first_key = counts->nkeys;
	for (int i = 0; i < pipeline.nkeys; i++)
		program->keys[counts->nkeys++] = keys[i];
	program->pipelines[counts->npipelines] = pipeline;
	return counts->npipelines++;
}

/* Returns the number of the cell. */
int
gpuq6_ir_accumulate(Program *program, int pipeline, CellKind kind, IrRef input)
{
	IrAccumulator accumulator = {.kind = kind, .pipeline = pipeline, .input = input};

	return INTERN(program, accumulators, naccumulators, &accumulator, "accumulators");
}

/* The same for a first pipeline that makes partial groups. */
int
gpuq6_ir_partial(Program *program, CellKind kind, IrRef input)
{
	IrAccumulator accumulator = {.kind = kind, .input = input};

	return INTERN(program, partials, npartials, &accumulator, "accumulators");
}
