/*
 * codegen.h
 *	  The source text of a pipeline's row logic.
 */
#ifndef GPUQ6_CODEGEN_H
#define GPUQ6_CODEGEN_H

#include "codegen/facts.h"

/* Everything that the text depends on. */
typedef struct Variant
{
	const IrPlan  *plan;
	const uint8_t *widths; /* of each column */
	const Facts	  *facts;  /* of each expression */
} Variant;

extern char *codegen_source(const Variant *variant, const IrPipeline *pipeline);

#endif /* GPUQ6_CODEGEN_H */
