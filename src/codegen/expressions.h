/*
 * expressions.h
 *	  The source text of the IR's expressions.
 */
#ifndef GPUQ6_EXPRESSIONS_H
#define GPUQ6_EXPRESSIONS_H

#include <stdio.h>

#include "codegen/layout.h"

#define emit(cx, ...) fprintf((cx)->out, __VA_ARGS__)

typedef struct Generator
{
	FILE			  *out;
	const IrPlan	  *plan;
	const IrPipeline  *pipeline;
	const Inputs	  *inputs;
	const GroupLayout *layout;
	const Facts		  *facts;
	const IrRef		  *guards; /* or NULL */
} Generator;

extern const char *value_type(const Generator *cx, IrRef ref);
extern void		   find_guards(const IrPlan *plan, IrRef root, IrRef *guards);
extern void		   emit_exprs(Generator *cx, const bool *needed);

#endif /* GPUQ6_EXPRESSIONS_H */
