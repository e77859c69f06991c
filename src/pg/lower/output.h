/*
 * output.h
 *	  A key or an aggregate, and how its value follows from what the engine returns.
 */
#ifndef GPUQ6_OUTPUT_H
#define GPUQ6_OUTPUT_H

#include "pg/lower/value.h"

#define NO_CELL (-1)
#define MAX_OUTPUT_CELLS 13

/* One group of the result. */
typedef struct ResultGroup
{
	Cell	 cells[KERNEL_MAX_CELLS];
	int128_t keys[KERNEL_MAX_KEYS];
	bool	 key_is_null[KERNEL_MAX_KEYS];
	Strings	 strings[KERNEL_MAX_KEYS]; /* for a key that names a dictionary */
	uint32	 number;				   /* among those strings */
} ResultGroup;

typedef struct Output Output;

struct Output
{
	/*
	 * False if the stock plan has to judge, as it must of a sum that is out of
	 * range.
	 */
	bool (*finish)(const Output *output, const ResultGroup *group,
				   NullableDatum *result);

	/* If set, its value in the pipeline that reads the result. */
	Value (*lower)(Program *program, const Output *output);

	/* For those two. */
	const TypeInfo *type;
	Value			input;
	int				variety;
	int				cells[MAX_OUTPUT_CELLS];
	struct Buckets *buckets;   /* of a key */
	bool			is_tagged; /* likewise */

	/* Of a coded input, by their place in its order; or GROUPING() by set. */
	const uint32 *codes;
};

extern Output *gpuq6_add_output(Program *program, const TypeInfo *type);
extern Value   gpuq6_output_value(Program *program, int number);
extern IrRef   gpuq6_cell_ref(Program *program, int cell);
extern Datum   gpuq6_output_datum(const Output *output, int128_t value,
								  int display_scale);

extern IrRef gpuq6_tagged_ref(Program *program, const Value *value);
extern Value gpuq6_untagged(Program *program, Value tagged);
extern Datum gpuq6_tagged_datum(const Output *output, int128_t tagged);

#endif /* GPUQ6_OUTPUT_H */
