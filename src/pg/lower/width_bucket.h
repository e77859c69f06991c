/*
 * width_bucket.h
 *	  The bucket of a histogram.
 */
#ifndef GPUQ6_WIDTH_BUCKET_H
#define GPUQ6_WIDTH_BUCKET_H

#include "pg/lower/value.h"

extern Value gpuq6_width_bucket(Program *program, const Value args[4]);

#endif /* GPUQ6_WIDTH_BUCKET_H */
