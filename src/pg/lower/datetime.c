/*
 * datetime.c
 *	  SQL's functions of dates and times, in terms of the IR.
 *
 * Dates are days and timestamps microseconds since 2000, so all of this is integer
 * arithmetic, with two operators that know the calendar.  An infinite time faults.
 * Units, intervals and zones are arguments that are not NULL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "cuda/calendar.h"
#include "pg/lower/datetime.h"

#define EPOCH_DAYS (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE)
#define WEEK_DAYS 7

/* 2000-01-01 was a Saturday. */
#define DAYS_SINCE_SUNDAY 6
#define DAYS_SINCE_MONDAY 5

/* A unit that date_trunc() cuts to, in microseconds or in months from an origin. */
typedef struct Period
{
	int	  unit;
	int64 usecs;
	int	  months;
	int	  origin;
} Period;

static const Period periods[] = {
	{DTK_MICROSEC, 1},
	{DTK_MILLISEC, 1000},
	{DTK_SECOND, USECS_PER_SEC},
	{DTK_MINUTE, USECS_PER_MINUTE},
	{DTK_HOUR, USECS_PER_HOUR},
	{DTK_DAY, USECS_PER_DAY},
	{DTK_WEEK, WEEK_DAYS *USECS_PER_DAY},
	{DTK_MONTH, 0, 1},
	{DTK_QUARTER, 0, 3},
	{DTK_YEAR, 0, 12},
	{DTK_DECADE, 0, 120},
	{DTK_CENTURY, 0, 1200, 12},
	{DTK_MILLENNIUM, 0, 12000, 12},
};

static const TypeInfo *
timestamp_type(void)
{
	return gpuq6_type_info(TIMESTAMPOID);
}

static IrRef
valid_timestamp(Program *program, IrRef exact)
{
	return gpuq6_checked_value(program, timestamp_type(), exact).ref;
}

static IrRef
to_local(Program *program, Zone zone, IrRef instant)
{
	return valid_timestamp(program,
						   gpuq6_ir(program, IR_ADD, instant,
									gpuq6_offset_at_instant(program, zone, instant)));
}

static IrRef
to_instant(Program *program, Zone zone, IrRef local)
{
	return valid_timestamp(
		program,
		gpuq6_ir(program, IR_SUB, local, gpuq6_offset_at_local(program, zone, local)));
}

/* What a wall clock shows, as a timestamp. */
static IrRef
local_time(Program *program, const Value *time, Zone zone)
{
	IrRef ref = gpuq6_finite_ref(program, time);

	if (time->type->oid == DATEOID)
		return valid_timestamp(program,
							   gpuq6_ir_by(program, IR_MUL, ref, USECS_PER_DAY));
	return time->type->oid == TIMESTAMPTZOID ? to_local(program, zone, ref) : ref;
}

/*
 * A remainder that is never negative, of a value that is at least "least".  Unlike a
 * difference from the rounded value, it is known to be small.
 */
static IrRef
floor_mod(Program *program, IrRef value, int64 least, int64 divisor)
{
	return gpuq6_ir_by(
		program, IR_MOD,
		gpuq6_ir_by(program, IR_ADD, value, (-least / divisor + 1) * divisor), divisor);
}

static IrRef
round_down(Program *program, IrRef value, int64 multiple, int64 origin)
{
	if (multiple == 1)
		return value;
	value = gpuq6_ir_by(program, IR_FLOOR_DIV,
						gpuq6_ir_by(program, IR_SUB, value, origin), multiple);
	return gpuq6_ir_by(program, IR_ADD, gpuq6_ir_by(program, IR_MUL, value, multiple),
					   origin);
}

static IrRef
day_of(Program *program, IrRef local)
{
	return gpuq6_ir_by(program, IR_FLOOR_DIV, local, USECS_PER_DAY);
}

static IrRef
time_of_day(Program *program, IrRef local)
{
	return floor_mod(program, local, MIN_TIMESTAMP, USECS_PER_DAY);
}

static IrRef
month_of(Program *program, IrRef day)
{
	return gpuq6_ir_unary(program, IR_MONTH_OF_DAY, day);
}

static IrRef
first_day(Program *program, IrRef month)
{
	return gpuq6_ir_unary(program, IR_FIRST_DAY,
						  gpuq6_ir_check(program, month, ORIGIN_MONTH, LAST_MONTH));
}

/* Converts a date or timestamp.  False if there is no such cast. */
bool
gpuq6_cast_time(Program *program, Value *value, const TypeInfo *type, Zone zone)
{
	IrRef local;

	if (value->type->class != CLASS_TIME || value->type == type ||
		(type->class != CLASS_TIME && type->class != CLASS_TIME_OF_DAY))
		return false;
	local = local_time(program, value, zone);
	if (type->oid == DATEOID)
		local = day_of(program, local);
	else if (type->oid == TIMEOID)
		local = time_of_day(program, local);
	else if (type->oid == TIMESTAMPTZOID)
		local = to_instant(program, zone, local);
	*value = gpuq6_value(type, local);
	return true;
}

/* The day of the month stays, unless the new month is too short for it. */
static IrRef
add_months(Program *program, IrRef local, int64 months)
{
	IrRef day = day_of(program, local);
	IrRef month = month_of(program, day);
	IrRef in_month = gpuq6_ir(program, IR_SUB, day, first_day(program, month));
	IrRef last;

	month = gpuq6_ir(program, IR_ADD, month, gpuq6_ir_arg(program, months, 16));
	last = gpuq6_ir_by(program, IR_SUB,
					   first_day(program, gpuq6_ir_by(program, IR_ADD, month, 1)), 1);
	day =
		gpuq6_ir(program, IR_LESSER,
				 gpuq6_ir(program, IR_ADD, first_day(program, month), in_month), last);
	day = gpuq6_ir_by(program, IR_MUL, day, USECS_PER_DAY);
	return gpuq6_ir(program, IR_ADD, day, time_of_day(program, local));
}

static IrRef
add_usecs(Program *program, IrRef time, int128_t usecs)
{
	return gpuq6_ir(program, IR_ADD, time, gpuq6_ir_arg(program, usecs, 64));
}

/* Months and then days are added on the wall clock, and the rest after that. */
Value
gpuq6_add_interval(Program *program, const Value *time, const Value *interval, int sign,
				   const TypeInfo *type)
{
	const Interval *span = DatumGetIntervalP(interval->argument->value);
	bool			zoned = type->oid == TIMESTAMPTZOID;
	IrRef			ref;

	/* That is an infinite interval, where there are such. */
	if (span->month == PG_INT32_MIN || span->month == PG_INT32_MAX ||
		span->time == PG_INT64_MIN)
		return gpuq6_refuse_value(program, "the interval is too long");
	if (type->oid == TIMEOID)
		return gpuq6_value(
			type, floor_mod(program,
							gpuq6_ir_check(program,
										   add_usecs(program, gpuq6_ref(program, time),
													 (int128_t) sign * span->time),
										   MIN_TIMESTAMP, PG_INT64_MAX),
							MIN_TIMESTAMP, USECS_PER_DAY));

	ref = zoned ? gpuq6_finite_ref(program, time)
				: local_time(program, time, SESSION_ZONE);
	for (int step = 0; step < 2; step++)
	{
		int64 count = (int64) sign * (step == 0 ? span->month : span->day);

		if (count == 0)
			continue;
		ref = zoned ? to_local(program, SESSION_ZONE, ref) : ref;
		ref = valid_timestamp(
			program, step == 0
						 ? add_months(program, ref, count)
						 : add_usecs(program, ref, (int128_t) count * USECS_PER_DAY));
		ref = zoned ? to_instant(program, SESSION_ZONE, ref) : ref;
	}
	return gpuq6_checked_value(program, type,
							   add_usecs(program, ref, (int128_t) sign * span->time));
}

/* A DTK_ constant, or -1.  "special" admits the words that only extract() knows. */
static int
decode_unit(const Value *unit, bool special)
{
	char *spelling = TextDatumGetCString(unit->argument->value);
	char *word = downcase_truncate_identifier(spelling, (int) strlen(spelling), false);
	int	  value;
	int	  type = DecodeUnits(0, word, &value);

	if (type == UNKNOWN_FIELD && special)
		type = DecodeSpecial(0, word, &value);
	return type == UNITS || (type == RESERV && value == DTK_EPOCH) ? value : -1;
}

bool
gpuq6_is_epoch(const Value *unit)
{
	return unit->argument != NULL && decode_unit(unit, true) == DTK_EPOCH;
}

static Value
refuse_unit(Program *program)
{
	return gpuq6_refuse_value(program, "this unit of time is not supported");
}

/* Below a day the offset stays what it was, so a repeated hour remains two hours. */
Value
gpuq6_date_trunc(Program *program, const Value *unit, const Value *time, Zone zone)
{
	int			  wanted = decode_unit(unit, false);
	const Period *period = periods;
	IrRef		  local = local_time(program, time, zone);
	IrRef		  start;

	while (period->unit != wanted)
	{
		if (++period == periods + lengthof(periods))
			return refuse_unit(program);
	}
	if (period->months == 0)
		start = round_down(program, local, period->usecs,
						   wanted == DTK_WEEK ? -DAYS_SINCE_MONDAY * USECS_PER_DAY : 0);
	else
	{
		start = round_down(program, month_of(program, day_of(program, local)),
						   period->months, period->origin);
		start = gpuq6_ir_by(program, IR_MUL, first_day(program, start), USECS_PER_DAY);
	}
	start = valid_timestamp(program, start);

	if (time->type->oid != TIMESTAMPTZOID)
		return gpuq6_value(time->type, start);
	if (period->months > 0 || period->usecs >= USECS_PER_DAY)
		return gpuq6_value(time->type, to_instant(program, zone, start));
	return gpuq6_checked_value(
		program, time->type,
		gpuq6_ir(
			program, IR_SUB, start,
			gpuq6_offset_at_instant(program, zone, gpuq6_finite_ref(program, time))));
}

Value
gpuq6_date_bin(Program *program, const Value *stride, const Value *time,
			   const Value *origin)
{
	const Interval *span = DatumGetIntervalP(stride->argument->value);
	int128_t		usecs = (int128_t) span->day * USECS_PER_DAY + span->time;
	IrRef			start = gpuq6_finite_ref(program, origin);
	IrRef since = gpuq6_ir(program, IR_SUB, gpuq6_finite_ref(program, time), start);
	IrRef width;

	if (span->month != 0 || usecs <= 0 || usecs > PG_INT64_MAX ||
		abs(span->day) > PG_INT64_MAX / USECS_PER_DAY)
		return gpuq6_refuse_value(
			program, "the stride of date_bin() is not a positive length of time");
	width = gpuq6_ir_arg(program, usecs, 64);
	since = gpuq6_ir(program, IR_FLOOR_DIV,
					 gpuq6_ir_check(program, since, PG_INT64_MIN, PG_INT64_MAX), width);
	return gpuq6_checked_value(
		program, time->type,
		gpuq6_ir(program, IR_ADD, start, gpuq6_ir(program, IR_MUL, since, width)));
}

/* There is no year zero. */
static IrRef
year_of(Program *program, IrRef day)
{
	IrRef year =
		gpuq6_ir_by(program, IR_FLOOR_DIV, month_of(program, day), MONTHS_PER_YEAR);

	return gpuq6_ir(program, IR_SUB, year, gpuq6_ir_by(program, IR_LE, year, 0));
}

/* From zero. */
static IrRef
day_in_period(Program *program, IrRef day, int months)
{
	IrRef start =
		first_day(program, round_down(program, month_of(program, day), months, 0));

	return gpuq6_ir_check(program, gpuq6_ir(program, IR_SUB, day, start), 0,
						  31 * months - 1);
}

static IrRef
weekday(Program *program, IrRef day, int days_since)
{
	return floor_mod(program, gpuq6_ir_by(program, IR_ADD, day, days_since), ORIGIN_DAY,
					 WEEK_DAYS);
}

/* An ISO week belongs to the year that has its Thursday. */
static IrRef
thursday_of(Program *program, IrRef day)
{
	return gpuq6_ir(program, IR_SUB, gpuq6_ir_by(program, IR_ADD, day, 3),
					weekday(program, day, DAYS_SINCE_MONDAY));
}

/* IR_NONE for a unit that is not a field of the calendar. */
static IrRef
calendar_field(Program *program, int unit, IrRef day)
{
	IrRef from_zero;

	switch (unit)
	{
		case DTK_YEAR:
			return year_of(program, day);
		case DTK_ISOYEAR:
			return year_of(program, thursday_of(program, day));
		case DTK_DOW:
			return weekday(program, day, DAYS_SINCE_SUNDAY);
		case DTK_ISODOW:
			from_zero = weekday(program, day, DAYS_SINCE_MONDAY);
			break;
		case DTK_DAY:
		case DTK_DOY:
			from_zero =
				day_in_period(program, day, unit == DTK_DAY ? 1 : MONTHS_PER_YEAR);
			break;
		case DTK_WEEK:
			from_zero = gpuq6_ir_by(
				program, IR_DIV,
				day_in_period(program, thursday_of(program, day), MONTHS_PER_YEAR),
				WEEK_DAYS);
			break;
		case DTK_MONTH:
		case DTK_QUARTER:
			from_zero = floor_mod(program, month_of(program, day), ORIGIN_MONTH,
								  MONTHS_PER_YEAR);
			from_zero =
				gpuq6_ir_by(program, IR_DIV, from_zero, unit == DTK_MONTH ? 1 : 3);
			break;
		default:
			return IR_NONE;
	}
	return gpuq6_ir_by(program, IR_ADD, from_zero, 1);
}

static IrRef
float_of(Program *program, IrRef ref, double divisor)
{
	ref = gpuq6_ir_unary(program, IR_FLOAT_FROM_INT,
						 gpuq6_ir_check(program, ref, PG_INT64_MIN, PG_INT64_MAX - 1));
	return divisor == 1
			   ? ref
			   : gpuq6_ir(program, IR_FLOAT_DIV, ref, gpuq6_ir_float(program, divisor));
}

/*
 * A field that is ref / 10^scale.  As a float, PostgreSQL may convert the multiples of
 * "whole" apart from the rest.
 */
static Value
field_value(Program *program, const TypeInfo *type, IrRef ref, int scale, int64 whole)
{
	int64 unit = scale == 0 ? 1 : scale == 3 ? 1000 : USECS_PER_SEC;
	Value value = gpuq6_value(type, ref);
	IrRef rest;

	if (type->class == CLASS_NUMERIC)
	{
		value.ref = gpuq6_ir_check(program, ref, PG_INT64_MIN, PG_INT64_MAX - 1);
		value.scale = scale;
		return value;
	}
	if (whole == 0)
		return gpuq6_value(type, float_of(program, ref, (double) unit));
	rest = float_of(program, gpuq6_ir_by(program, IR_MOD, ref, whole), (double) unit);
	ref = gpuq6_ir_by(program, IR_MUL, gpuq6_ir_by(program, IR_DIV, ref, whole),
					  whole / unit);
	return gpuq6_value(
		type, gpuq6_ir(program, IR_FLOAT_ADD, float_of(program, ref, 1), rest));
}

static Value
clock_field(Program *program, int unit, IrRef usecs, const TypeInfo *type)
{
	IrRef in_minute = gpuq6_ir_by(program, IR_MOD, usecs, USECS_PER_MINUTE);

	switch (unit)
	{
		case DTK_HOUR:
			return field_value(program, type,
							   gpuq6_ir_by(program, IR_DIV, usecs, USECS_PER_HOUR), 0,
							   0);
		case DTK_MINUTE:
			usecs = gpuq6_ir_by(program, IR_DIV, usecs, USECS_PER_MINUTE);
			return field_value(program, type,
							   gpuq6_ir_by(program, IR_MOD, usecs, MINS_PER_HOUR), 0,
							   0);
		case DTK_SECOND:
		case DTK_MILLISEC:
			return field_value(program, type, in_minute, unit == DTK_SECOND ? 6 : 3,
							   USECS_PER_SEC);
		case DTK_MICROSEC:
			return field_value(program, type, in_minute, 0, 0);
		default:
			return refuse_unit(program);
	}
}

/* "type" is numeric for extract(), and double precision for date_part(). */
Value
gpuq6_extract(Program *program, const Value *unit, const Value *time,
			  const TypeInfo *type)
{
	int	  wanted = decode_unit(unit, true);
	Oid	  from = time->type->oid;
	IrRef ref = gpuq6_finite_ref(program, time);
	IrRef field;

	if (wanted == DTK_EPOCH && from == DATEOID)
		return field_value(program, type,
						   gpuq6_ir_by(program, IR_MUL,
									   gpuq6_ir_by(program, IR_ADD, ref, EPOCH_DAYS),
									   SECS_PER_DAY),
						   0, 0);
	if (wanted == DTK_EPOCH)
		return field_value(
			program, type,
			gpuq6_ir_by(program, IR_ADD, ref,
						from == TIMEOID ? 0 : EPOCH_DAYS * USECS_PER_DAY),
			6, 0);
	if (from == TIMEOID)
		return clock_field(program, wanted, ref, type);

	if (from != DATEOID)
		ref = local_time(program, time, SESSION_ZONE);
	field =
		calendar_field(program, wanted, from == DATEOID ? ref : day_of(program, ref));
	if (field != IR_NONE)
		return field_value(program, type, field, 0, 0);
	return from == DATEOID
			   ? refuse_unit(program)
			   : clock_field(program, wanted, time_of_day(program, ref), type);
}

/* The epoch of a span, which has days and a time. */
Value
gpuq6_span_seconds(Program *program, IrRef usecs, const TypeInfo *type)
{
	return field_value(program, type, usecs, 6, USECS_PER_DAY);
}

Value
gpuq6_to_timestamp(Program *program, const Value *seconds)
{
	IrRef ref = gpuq6_ir(program, IR_FLOAT_SUB, seconds->ref,
						 gpuq6_ir_float(program, (double) EPOCH_DAYS * SECS_PER_DAY));

	ref = gpuq6_ir(program, IR_FLOAT_MUL, ref, gpuq6_ir_float(program, USECS_PER_SEC));
	ref = gpuq6_ir_unary(program, IR_FLOAT_TO_INT,
						 gpuq6_ir_unary(program, IR_FLOAT_ROUND, ref));
	return gpuq6_value(
		gpuq6_type_info(TIMESTAMPTZOID),
		gpuq6_ir_check(program, ref, MIN_TIMESTAMP + 1, END_TIMESTAMP - 1));
}
