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

#include "pg/program.h"

Program *
gpuq6_program_create(Relation rel, const NullableDatum *arguments)
{
	Program *program = palloc(sizeof(Program));

	program->rel = rel;
	program->arguments = arguments;
	program->plan = (IrPlan){.pipelines = &program->pipeline,
							 .exprs = program->exprs,
							 .accumulators = program->accumulators,
							 .consts = program->consts};
	gpuq6_program_restart(program);
	return program;
}

/* Forgets all but the columns, whose scales the next attempt will use. */
void
gpuq6_program_restart(Program *program)
{
	program->refusal = NULL;
	program->outputs = NIL;
	program->plan.counts =
		(IrCounts){.npipelines = 1, .ncolumns = program->plan.counts.ncolumns};
	program->pipeline = (IrPipeline){
		.source = IR_SOURCE_TABLE, .sink = IR_SINK_AGGREGATE, .consumer = IR_NONE};
}

IrRef
gpuq6_refuse(Program *program, const char *reason)
{
	if (program->refusal == NULL)
		program->refusal = reason;
	return 0;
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
		return gpuq6_refuse(program,
							psprintf("the query needs more than %d %s", limit, what));
	memcpy((char *) array + *count * size, element, size);
	return (*count)++;
}

#define INTERN(program, array, count, element, what) \
	intern(program, (program)->array, &(program)->plan.counts.count, \
		   lengthof((program)->array), element, sizeof(*(element)), what)

static IrRef
add_expr(Program *program, IrOp op, IrRef a, IrRef b, IrRef c)
{
	IrExpr expr = {.op = op, .operand = {a, b, c}};

	if (program->refusal != NULL)
		return 0;
	expr.type = ir_result_type(program->exprs, &expr);
	return INTERN(program, exprs, nexprs, &expr, "operations");
}

IrRef
gpuq6_ir(Program *program, IrOp op, IrRef a, IrRef b)
{
	return add_expr(program, op, a, b, 0);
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

	return add_expr(program, IR_CHECK, value, low, high);
}

/* Values that fit in "min_bits" all get the same kernel. */
IrRef
gpuq6_ir_arg(Program *program, int128_t value, int min_bits)
{
	uint16 *count = &program->plan.counts.nargs;

	if (*count == IR_MAX_ARGS)
		return gpuq6_refuse(
			program, psprintf("the query needs more than %d constants", IR_MAX_ARGS));
	program->args[*count] = wide_from(value);
	return gpuq6_ir(program, IR_ARG, (*count)++, min_bits);
}

/* If the column is known already, "key" takes its scale. */
IrRef
gpuq6_ir_column(Program *program, ColumnKey *key)
{
	for (int i = 0; i < program->plan.counts.ncolumns; i++)
	{
		if (memcmp(&program->columns[i], key, offsetof(ColumnKey, scale)) == 0)
			key->scale = program->columns[i].scale;
	}
	return gpuq6_ir_unary(program, IR_COLUMN,
						  INTERN(program, columns, ncolumns, key, "columns"));
}

/* Returns the number of the cell. */
int
gpuq6_ir_accumulate(Program *program, CellKind kind, IrRef input)
{
	IrAccumulator accumulator = {.kind = kind, .input = input};

	return INTERN(program, accumulators, naccumulators, &accumulator, "accumulators");
}
