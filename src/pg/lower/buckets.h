/*
 * buckets.h
 *	  Grouping by the number of a bucket, rather than by where it starts.
 */
#ifndef GPUQ6_BUCKETS_H
#define GPUQ6_BUCKETS_H

#include "pg/lower/program.h"

#define MAX_BUCKET_STEPS 12

/* One-to-one steps from a number to a value; the last comes first. */
typedef struct Buckets
{
	int nsteps;
	struct
	{
		IrOp	 op;
		IrRef	 operand;
		int128_t operand_value;
	} steps[MAX_BUCKET_STEPS];
} Buckets;

extern IrRef	gpuq6_bucket_number(Program *program, IrRef value, Buckets **buckets);
extern IrRef	gpuq6_bucket_start_ref(Program *program, const Buckets *buckets,
									   IrRef number);
extern int128_t gpuq6_bucket_start(const Buckets *buckets, int128_t number);

#endif /* GPUQ6_BUCKETS_H */
