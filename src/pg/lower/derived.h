/*
 * derived.h
 *	  Expressions that are better stored than looked up.
 */
#ifndef GPUQ6_DERIVED_H
#define GPUQ6_DERIVED_H

#include "nodes/primnodes.h"

#include "pg/lower/value.h"

extern bool	 gpuq6_is_derived(const Program *program, const Node *node);
extern Value gpuq6_lower_derived(Program *program, const Node *node);

#endif /* GPUQ6_DERIVED_H */
