/*
 * spans.h
 *	  The interval between two timestamps.
 */
#ifndef GPUQ6_SPANS_H
#define GPUQ6_SPANS_H

#include "pg/lower/aggregates.h"
#include "pg/lower/compare.h"

extern bool	 gpuq6_is_span(const Expr *expr);
extern Value gpuq6_lower_span(Program *program, Expr *expr);
extern IrRef gpuq6_compare_span(Program *program, Comparison comparison, Expr *span,
								const Value *interval);
extern Datum gpuq6_span_interval(int64 usecs);
extern bool	 gpuq6_lower_span_total(Aggregation *aggregation);

#endif /* GPUQ6_SPANS_H */
