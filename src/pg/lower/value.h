/*
 * value.h
 *	  An SQL value as the IR represents it.
 */
#ifndef GPUQ6_VALUE_H
#define GPUQ6_VALUE_H

#include "pg/columns.h"
#include "pg/lower/program.h"

typedef struct Codebook Codebook;

typedef struct Value
{
	const TypeInfo *type;

	/*
	 * An argument that is not NULL stays a Datum for as long as possible, since
	 * its user may want it rounded or scaled.  It then has no "ref".
	 */
	const NullableDatum *argument;
	IrRef				 ref;
	bool				 is_null; /* in every row */

	int		  scale;		 /* a numeric is ref / 10^scale */
	IrRef	  display_scale; /* IR_NONE if always the same as "scale" */
	IrRef	  stored_key;	 /* of a float column, else IR_NONE */
	bool	  is_trimmed;	 /* of trailing blanks; see gpuq6_lower_operand() */
	Codebook *codebook;		 /* what the "ref" of a coded type stands for */
} Value;

extern Value gpuq6_value(const TypeInfo *type, IrRef ref);
extern Value gpuq6_null_value(Program *program, const TypeInfo *type);
extern Value gpuq6_null_after(Program *program, const TypeInfo *type,
							  const Value *operand);
extern Value gpuq6_refuse_value(Program *program, const char *reason);
extern Value gpuq6_argument_value(Program *program, const TypeInfo *type, int position);

extern Value gpuq6_datum_value(const TypeInfo *type, const NullableDatum *datum);
extern Value gpuq6_computed(Program *program, const Value *value);
extern Value gpuq6_checked_value(Program *program, const TypeInfo *type, IrRef exact);
extern Value gpuq6_float_value(Program *program, const TypeInfo *type, IrRef wide);

extern int64  gpuq6_argument_integer(const Value *value);
extern double gpuq6_argument_float(const Value *value);
extern int	  gpuq6_argument_bits(const TypeInfo *type);

extern IrRef gpuq6_ref(Program *program, const Value *value);
extern IrRef gpuq6_ref_at_scale(Program *program, const Value *value, int scale);
extern IrRef gpuq6_display_scale_ref(Program *program, const Value *value);
extern IrRef gpuq6_sortable_ref(Program *program, const Value *value, int scale);
extern IrRef gpuq6_finite_ref(Program *program, const Value *value);

#endif /* GPUQ6_VALUE_H */
