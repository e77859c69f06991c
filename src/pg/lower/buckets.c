/*
 * buckets.c
 *	  Grouping by the number of a bucket, rather than by where it starts.
 *
 * date_trunc(), date_bin() and x / 300 * 300 all end by spreading small numbers over a
 * wide range.  The numbers make the same groups, in a dense table.  So those last steps
 * are taken off the key, and done once for each group.
 */
#include "postgres.h"

#include "cuda/calendar.h"
#include "pg/lower/buckets.h"

static bool
is_constant(const Program *program, IrRef ref, int128_t *value)
{
	const IrExpr *expr = &program->exprs[ref];

	if (expr->op == IR_CHECK)
		return is_constant(program, expr->operand[0], value);
	if (expr->op != IR_CONST && expr->op != IR_ARG)
		return false;
	*value = wide_value(
		(expr->op == IR_ARG ? program->args : program->consts)[expr->operand[0]]);
	return true;
}

/*
 * Records the step that yields *ref, and moves on to its input.  False if there is
 * none.
 */
static bool
take_step(const Program *program, IrRef *ref, Buckets *buckets)
{
	const IrExpr *expr = &program->exprs[*ref];
	int			  input = 0;
	int128_t	  value = 0;

	if (expr->op == IR_ADD || expr->op == IR_SUB || expr->op == IR_MUL)
	{
		input = expr->op != IR_SUB && is_constant(program, expr->operand[0], &value);
		if (!is_constant(program, expr->operand[!input], &value) ||
			(expr->op == IR_MUL && value == 0))
			return false;
	}
	else if (expr->op != IR_CHECK && expr->op != IR_FIRST_DAY)
		return false;

	*ref = expr->operand[input];
	if (expr->op == IR_CHECK)
		return true;
	buckets->steps[buckets->nsteps].op = expr->op;
	buckets->steps[buckets->nsteps].operand = expr->operand[!input];
	buckets->steps[buckets->nsteps++].operand_value = value;
	return true;
}

/*
 * Returns the key for an integer value.  *buckets is NULL if that is the value
 * itself.
 */
IrRef
gpuq6_bucket_number(Program *program, IrRef value, Buckets **buckets)
{
	Buckets found = {0};
	IrRef	number = value;
	bool	spreads = false;

	while (program->refusal == NULL && found.nsteps < MAX_BUCKET_STEPS &&
		   take_step(program, &number, &found))
		;
	for (int i = 0; i < found.nsteps; i++)
		spreads |= found.steps[i].op == IR_MUL || found.steps[i].op == IR_FIRST_DAY;

	*buckets =
		spreads ? memcpy(palloc(sizeof(Buckets)), &found, sizeof(Buckets)) : NULL;

	/* As the condition, the value still has its faults. */
	return spreads ? gpuq6_ir3(program, IR_CHOOSE, number, number, value) : value;
}

/* These two accept NULL for no steps. */
IrRef
gpuq6_bucket_start_ref(Program *program, const Buckets *buckets, IrRef number)
{
	for (int i = buckets != NULL ? buckets->nsteps : 0; i-- > 0;)
		number =
			gpuq6_ir(program, buckets->steps[i].op, number, buckets->steps[i].operand);
	return number;
}

int128_t
gpuq6_bucket_start(const Buckets *buckets, int128_t number)
{
	for (int i = buckets != NULL ? buckets->nsteps : 0; i-- > 0;)
	{
		IrOp	 op = buckets->steps[i].op;
		int128_t operand = buckets->steps[i].operand_value;

		if (op == IR_FIRST_DAY)
			number = first_day_of_month((int64) number);
		else
			number = op == IR_MUL	? number * operand
					 : op == IR_ADD ? number + operand
									: number - operand;
	}
	return number;
}
