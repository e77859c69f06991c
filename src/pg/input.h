/*
 * input.h
 *	  What becomes of each relation in an aggregate's FROM.
 */
#ifndef GPUQ6_INPUT_H
#define GPUQ6_INPUT_H

#include "pg/candidate.h"

#define NOT_A_TABLE "the aggregate's input is not a table"

extern const char *gpuq6_add_input(Candidate *candidate, RelOptInfo *rel, int depth);
extern bool		   gpuq6_is_plain_subquery(const RelOptInfo *rel);
extern const char *gpuq6_stream_refusal(PlannerInfo *root, const RelOptInfo *rel);

/* In translate.c. */
extern void *gpuq6_translate(Candidate *candidate, void *tree);

#endif /* GPUQ6_INPUT_H */
