/*
 * codegen.h
 *	  The source text of a pipeline's row logic.
 */
#ifndef GPUQ6_CODEGEN_H
#define GPUQ6_CODEGEN_H

#include "codegen/layout.h"
#include "common/effort.h"

/* What the text is made from. */
typedef struct Variant
{
	const Inputs	  *inputs;
	const GroupLayout *layout; /* NULL if the sink is a result without keys */
	Facts			   facts[IR_MAX_EXPRS];
} Variant;

#define VARIANT_MAX_BYTES \
	(3 + 3 * IR_MAX_SOURCE_COLUMNS + IR_MAX_FIELDS + IR_MAX_SIDES + IR_MAX_ARRAYS + \
	 IR_MAX_EXPRS * sizeof(Facts))

extern void	  variant_init(Variant *variant, const Inputs *inputs,
						   const GroupLayout *layout);
extern size_t variant_describe(const Variant *variant, char *bytes);
extern Effort variant_effort(const Variant *variant);
extern char	 *codegen_source(const Variant *variant);

#endif /* GPUQ6_CODEGEN_H */
