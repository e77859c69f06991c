/*
 * datetime.h
 *	  SQL's functions of dates and times, in terms of the IR.
 */
#ifndef GPUQ6_DATETIME_H
#define GPUQ6_DATETIME_H

#include "pg/lower/zones.h"

extern bool	 gpuq6_cast_time(Program *program, Value *value, const TypeInfo *type,
							 Zone zone);
extern Value gpuq6_add_interval(Program *program, const Value *time,
								const Value *interval, int sign, const TypeInfo *type);
extern Value gpuq6_date_trunc(Program *program, const Value *unit, const Value *time,
							  Zone zone);
extern Value gpuq6_date_bin(Program *program, const Value *stride, const Value *time,
							const Value *origin);
extern Value gpuq6_extract(Program *program, const Value *unit, const Value *time,
						   const TypeInfo *type);
extern Value gpuq6_span_seconds(Program *program, IrRef usecs, const TypeInfo *type);
extern Value gpuq6_to_timestamp(Program *program, const Value *seconds);
extern bool	 gpuq6_is_epoch(const Value *unit);

#endif /* GPUQ6_DATETIME_H */
