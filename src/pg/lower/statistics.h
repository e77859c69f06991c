/*
 * statistics.h
 *	  The aggregates of second moments: variance, covariance and regression.
 */
#ifndef GPUQ6_STATISTICS_H
#define GPUQ6_STATISTICS_H

#include "pg/lower/aggregates.h"

/* Up to here no sum of squares overflows, in the largest possible table. */
#define FLOAT_SQUARE_LIMIT 1e140

typedef enum Statistic
{
	VAR_POP,
	VAR_SAMP,
	STDDEV_POP,
	STDDEV_SAMP,
	COVAR_POP,
	COVAR_SAMP,
	CORR,
	REGR_AVGX,
	REGR_AVGY,
	REGR_SXX,
	REGR_SYY,
	REGR_SXY,
	REGR_R2,
	REGR_SLOPE,
	REGR_INTERCEPT
} Statistic;

extern bool gpuq6_lower_statistic(Aggregation *aggregation);

#endif /* GPUQ6_STATISTICS_H */
