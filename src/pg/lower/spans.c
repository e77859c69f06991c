/*
 * spans.c
 *	  The interval between two timestamps.
 *
 * Other intervals have months, days and a time that are independent of each other.  A
 * SPAN has as many days of 24 hours as fit, and so is known by its microseconds.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "pg/lower/expr.h"
#include "pg/lower/operators.h"
#include "pg/lower/spans.h"

/* After the count.  Either part of a sum can overflow on the way to a small one. */
enum
{
	DAYS_CELL = COUNT_CELL + 1,
	TIME_CELL,
	DAYS_MAGNITUDE_CELL,
	TIME_MAGNITUDE_CELL
};

bool
gpuq6_is_span(const Expr *expr)
{
	Oid function =
		IsA(expr, OpExpr) ? get_opcode(((const OpExpr *) expr)->opno) : InvalidOid;

	return function == F_TIMESTAMP_MI || function == F_TIMESTAMPTZ_MI;
}

/* As a bigint. */
Value
gpuq6_lower_span(Program *program, Expr *expr)
{
	Value end = gpuq6_lower_expr(program, linitial(((OpExpr *) expr)->args));
	Value start = gpuq6_lower_expr(program, lsecond(((OpExpr *) expr)->args));
	IrRef usecs = gpuq6_finite_ref(program, &end);

	usecs = gpuq6_ir(program, IR_SUB, usecs, gpuq6_finite_ref(program, &start));
	return gpuq6_value(gpuq6_type_info(INT8OID),
					   gpuq6_ir_check(program, usecs, -PG_INT64_MAX, PG_INT64_MAX));
}

/* With an argument.  PostgreSQL takes a month as 30 days for this. */
IrRef
gpuq6_compare_span(Program *program, Comparison comparison, Expr *span,
				   const Value *interval)
{
	Value			usecs = gpuq6_lower_span(program, span);
	const Interval *limit;
	Value			other;

	if (interval->argument == NULL)
		return gpuq6_null_after(program, gpuq6_type_info(BOOLOID), &usecs).ref;
	limit = DatumGetIntervalP(interval->argument->value);
	other = gpuq6_value(
		usecs.type,
		gpuq6_ir_arg(program,
					 ((int128_t) limit->month * DAYS_PER_MONTH + limit->day) *
							 USECS_PER_DAY +
						 limit->time,
					 64));
	return gpuq6_compare(program, comparison, &usecs, &other, InvalidOid);
}

static Datum
make_interval_datum(int32 days, int64 time)
{
	Interval *interval = palloc(sizeof(Interval));

	*interval = (Interval){.day = days, .time = time};
	return IntervalPGetDatum(interval);
}

Datum
gpuq6_span_interval(int64 usecs)
{
	return make_interval_datum((int32) (usecs / USECS_PER_DAY), usecs % USECS_PER_DAY);
}

static bool
finish_total(const Output *output, const ResultGroup *group, NullableDatum *result)
{
	int64 count = gpuq6_group_count(output, group);

	result->isnull = count == 0;
	if (gpuq6_cell_value(output, group, DAYS_MAGNITUDE_CELL) > PG_INT32_MAX ||
		gpuq6_cell_value(output, group, TIME_MAGNITUDE_CELL) > PG_INT64_MAX)
		return false;
	result->value =
		make_interval_datum((int32) gpuq6_cell_value(output, group, DAYS_CELL),
							(int64) gpuq6_cell_value(output, group, TIME_CELL));
	if (output->variety && count > 0)
		result->value = DirectFunctionCall2(interval_div, result->value,
											Float8GetDatum((double) count));
	return true;
}

/* A sum, or with the output's variety an average. */
bool
gpuq6_lower_span_total(Aggregation *aggregation)
{
	Program *program = aggregation->program;
	Value	 days = aggregation->inputs[0];
	Value	 time = days;

	days.ref = gpuq6_ir_by(program, IR_DIV, days.ref, USECS_PER_DAY);
	time.ref = gpuq6_ir_by(program, IR_MOD, time.ref, USECS_PER_DAY);
	aggregation->output->finish = finish_total;
	gpuq6_add_cell(aggregation, DAYS_CELL, CELL_SUM, days.ref);
	gpuq6_add_cell(aggregation, TIME_CELL, CELL_SUM, time.ref);
	gpuq6_add_cell(aggregation, DAYS_MAGNITUDE_CELL, CELL_SUM,
				   gpuq6_lower_abs(program, &days).ref);
	gpuq6_add_cell(aggregation, TIME_MAGNITUDE_CELL, CELL_SUM,
				   gpuq6_lower_abs(program, &time).ref);
	return true;
}
