/*
 * calendar.h
 *	  The operators between days and months.
 *
 * Days count from 2000-01-01, as PostgreSQL's dates do, and months from January of
 * 1 BC.  The arithmetic is in years that begin with March, so that a leap day comes
 * last, and from a March early enough for all numbers to be positive.
 */
#ifndef GPUQ6_CALENDAR_H
#define GPUQ6_CALENDAR_H

#ifndef GPUQ6_KERNEL
#include "cuda/abi.h"
#endif

/* The calendar repeats every 400 years. */
#define CYCLE_DAYS 146097u
#define ORIGIN_DAY (-730425 - 13 * 146097LL)
#define ORIGIN_MONTH (2 - 13 * 400 * 12LL)

/* Both operators are right from the origin up to here, which is past the last date. */
#define LAST_DAY 0x7fffffffLL
#define LAST_MONTH (5881000 * 12LL)

#define op_month_of_day(T, day) ((T) month_of_day(day))
#define op_first_day(T, month) ((T) first_day_of_month(month))

ROW_FN int64_t
month_of_day(int64_t day)
{
	uint32_t since = (uint32_t) day - (uint32_t) ORIGIN_DAY;
	uint32_t in_cycle = since % CYCLE_DAYS;
	uint32_t year =
		(in_cycle - in_cycle / 1460 + in_cycle / 36524 - in_cycle / 146096) / 365;
	uint32_t in_year = in_cycle - (365 * year + year / 4 - year / 100);

	return (since / CYCLE_DAYS * 400 + year) * 12 + (5 * in_year + 2) / 153 +
		   ORIGIN_MONTH;
}

ROW_FN int64_t
first_day_of_month(int64_t month)
{
	uint32_t since = (uint32_t) month - (uint32_t) ORIGIN_MONTH;
	uint32_t year = since / 12;

	return 365 * year + year / 4 - year / 100 + year / 400 +
		   (153 * (since % 12) + 2) / 5 + ORIGIN_DAY;
}

#endif /* GPUQ6_CALENDAR_H */
