/*
 * program.h
 *	  A query's IR while it is being built, with what the backend adds to it.
 */
#ifndef GPUQ6_PROGRAM_H
#define GPUQ6_PROGRAM_H

#include "common/ir.h"
#include "pg/source.h"

/* The elements of one of the plan's arrays, unless it is a dictionary. */
typedef struct ProgramArray
{
	const StringSet *strings;
	ArrayHeader		 header; /* or else numbers */
	const void		*elements;

	/* If it has an element for each value of a column: which, and how many may be. */
	IrRef  indexed_by;
	uint32 max_values;
} ProgramArray;

typedef struct Program
{
	/* What it is built from. */
	Source		  *source;
	NullableDatum *arguments;
	bool		   is_trial; /* at plan time, when nothing may be evaluated */
	bool   hides_rows;		 /* the tables have rows that the user must not learn of */
	uint32 max_values;		 /* of a dictionary that is gone through in the backend */

	uint64 deadline_ns; /* for doing so */

	const char *refusal;  /* the first reason why it cannot be built */
	List	   *pools;	  /* Codebooks */
	List	   *outputs;  /* Outputs: keys, aggregates, then GROUPING() calls */
	bool   reads_outputs; /* a Var numbers one of those, rather than an attribute */
	int	   nsets;
	Wide  *sets; /* the keys that each grouping set drops */
	uint64 max_groups;
	bool   keeps_ties;

	IrPlan		  plan; /* points to the arrays below */
	IrPipeline	  pipelines[IR_MAX_PIPELINES];
	IrExpr		  exprs[IR_MAX_EXPRS];
	IrKey		  keys[IR_MAX_KEYS];
	IrAccumulator accumulators[IR_MAX_ACCUMULATORS];
	Wide		  consts[IR_MAX_CONSTS];
	IrArray		  arrays[IR_MAX_ARRAYS];
	ProgramArray  array_contents[IR_MAX_ARRAYS];
	Wide		  args[IR_MAX_ARGS];
	SourceColumn *columns[IR_MAX_COLUMNS];
} Program;

extern Program *gpuq6_program_create(Source *source, NullableDatum *arguments);
extern void		gpuq6_program_restart(Program *program);
extern IrRef	gpuq6_refuse(Program *program, const char *reason);
extern void		gpuq6_program_undo(Program *program, const IrCounts *earlier);

extern IrRef gpuq6_ir3(Program *program, IrOp op, IrRef a, IrRef b, IrRef c);
extern IrRef gpuq6_ir_check(Program *program, IrRef value, int128_t min, int128_t max);
extern IrRef gpuq6_ir_const(Program *program, int128_t value);
extern IrRef gpuq6_ir_float(Program *program, double value);
extern IrRef gpuq6_ir_arg(Program *program, int128_t value, int min_bits);
extern IrRef gpuq6_ir_when(Program *program, IrRef value, IrRef condition);
extern IrRef gpuq6_ir_not_null(Program *program, IrRef value);
extern IrRef gpuq6_ir_array(Program *program, IrOp op, IrRef column,
							const ProgramArray *contents);
extern IrRef gpuq6_use_column(Program *program, const ColumnKey *key);

extern int gpuq6_add_pipeline(Program *program, IrPipeline pipeline, const IrKey *keys);
extern int gpuq6_ir_accumulate(Program *program, int pipeline, CellKind kind,
							   IrRef input);

#define gpuq6_ir(program, op, a, b) gpuq6_ir3(program, op, a, b, 0)
#define gpuq6_ir_unary(program, op, a) gpuq6_ir3(program, op, a, 0, 0)
#define gpuq6_ir_null(program) gpuq6_ir3(program, IR_UNKNOWN, 0, 0, 0)

/* With a second operand that follows from the query's shape. */
static inline IrRef
gpuq6_ir_by(Program *program, IrOp op, IrRef a, int128_t b)
{
	return gpuq6_ir(program, op, a, gpuq6_ir_const(program, b));
}

#endif /* GPUQ6_PROGRAM_H */
