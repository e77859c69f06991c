/*
 * history.h
 *	  How a query has fared lately in this backend.
 */
#ifndef GPUQ6_HISTORY_H
#define GPUQ6_HISTORY_H

#include "pg/lower/program.h"

extern uint32 gpuq6_history_key(const Program *program);
extern bool	  gpuq6_history_skips(uint32 key);
extern void	  gpuq6_record_outcome(uint32 key, bool answered);
extern void	  gpuq6_record_stock_us(uint32 key, double stock_us);
extern uint32 gpuq6_count_repeat(const Program *program);
extern double gpuq6_recorded_stock_us(uint32 key);

#endif /* GPUQ6_HISTORY_H */
