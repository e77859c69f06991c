/*
 * stock_time.h
 *	  How long the stock plan would take.
 */
#ifndef GPUQ6_STOCK_TIME_H
#define GPUQ6_STOCK_TIME_H

#include "pg/candidate.h"

extern double gpuq6_path_us(const Path *path, int *nworkers);
extern double gpuq6_stock_us(const Candidate *candidate);

#endif /* GPUQ6_STOCK_TIME_H */
