/*
 * subplans.h
 *	  The subqueries that the planner leaves in expressions.
 */
#ifndef GPUQ6_SUBPLANS_H
#define GPUQ6_SUBPLANS_H

#include "nodes/pathnodes.h"

#define RUNS_FOR_EACH_ROW "a subquery that runs for each row is not supported"

extern Expr *gpuq6_subplan_as_list(PlannerInfo *root, Expr *qual);
extern bool	 gpuq6_is_list_subplan(const Node *node);
extern bool	 gpuq6_has_row_subplan(Node *node, void *unused);
extern bool	 gpuq6_has_volatile_subplan(Node *node, PlannerInfo *root);

#endif /* GPUQ6_SUBPLANS_H */
