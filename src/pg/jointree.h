/*
 * jointree.h
 *	  The joins under an aggregate, apart from the order in which they were written.
 */
#ifndef GPUQ6_JOINTREE_H
#define GPUQ6_JOINTREE_H

#include "pg/candidate.h"

/* Sets of relations are of the offload's varnos. */
typedef struct JoinClause
{
	Expr  *original;
	Expr  *expr; /* translated */
	Relids rels;

	/*
	 * If it is an equality that could be a key: the operands', and their distinct
	 * values.
	 */
	Relids operand_rels[2];
	double ndistinct[2];
} JoinClause;

/* Relations that can be joined in any order, and then with what hangs from them. */
typedef struct JoinBlock
{
	List  *members; /* Inputs */
	List  *appendages;
	List  *clauses;
	Relids rels; /* of both */
} JoinBlock;

/* The inner side of a left, semi or anti join. */
typedef struct Appendage
{
	JoinType  type;
	JoinBlock block;
	List	 *clauses;
} Appendage;

extern const char *gpuq6_find_relations(Candidate *candidate);

/* In join_order.c. */
extern const char *gpuq6_order_joins(JoinBlock *block, Input **driver);

#endif /* GPUQ6_JOINTREE_H */
