/*
 * arguments.h
 *	  The parts of a query that are the same for every row.
 */
#ifndef GPUQ6_ARGUMENTS_H
#define GPUQ6_ARGUMENTS_H

#include "nodes/execnodes.h"

#include "common/error.h"

extern bool			  gpuq6_is_known_node(const Node *node);
extern bool			  gpuq6_has_case_test(Node *node, void *context);
extern Node			 *gpuq6_extract_arguments(Node *tree, List **arguments);
extern Node			 *gpuq6_insert_arguments(Node *tree, NullableDatum *values);
extern NullableDatum *gpuq6_constant_arguments(List *arguments);
extern bool gpuq6_has_conditional_initplan(List *gates, Node *rest, List *initplans);
extern bool gpuq6_evaluate_arguments(List *states, ExprContext *econtext,
									 NullableDatum *values, Error *err);

#endif /* GPUQ6_ARGUMENTS_H */
