/*
 * ir.h
 *	  A query as the engine sees it.
 *
 * A plan is a list of pipelines.  Each one takes rows from the tables or from the
 * groups that an earlier one has made, filters them and ends in a sink, and becomes
 * one kernel.  Together they make the plan's result: a row of keys and cells for
 * each group, or, without keys, one row of cells.
 *
 * Expressions know exact integers, doubles and strings of bytes.  What SQL's types
 * mean (scales, ranges, time zones) has been spelled out by the backend.  Each
 * expression yields a value, NULL, or a fault.  A fault flows upward only
 * through operands that SQL would have evaluated, and counts only if it
 * reaches the filter of a visible row or the sink of a row that passed.
 *
 * A plan is the query's shape.  The values of literals and parameters are not
 * part of it: they are arguments and arrays, so one kernel serves them all.
 */
#ifndef GPUQ6_IR_H
#define GPUQ6_IR_H

#include "common/wire.h"
#include "cuda/cell.h"

#define IR_MAX_PIPELINES 64
#define IR_MAX_EXPRS 2048
#define IR_MAX_COLUMNS 128
#define IR_MAX_CONSTS 128
#define IR_MAX_ARGS ((int) (KERNEL_ARGS_BYTES / sizeof(Wide)))
#define IR_MAX_ARRAYS ((int) (KERNEL_ARGS_BYTES / sizeof(KernelArray)))
#define IR_MAX_KEYS 512 /* of all pipelines together */
#define IR_MAX_RANK_KEYS 8
#define IR_MAX_ACCUMULATORS KERNEL_MAX_CELLS
#define IR_MAX_OPERANDS 3

/* The columns of any source. */
#define IR_MAX_FIELDS (KERNEL_MAX_KEYS + KERNEL_MAX_CELLS)

/* An index into one of the plan's arrays. */
typedef uint16_t IrRef;

#define IR_NONE ((IrRef) -1)

typedef enum IrOp
{
#define IR_OP(name, helper, operands, result, fault) IR_##name,
#include "common/ir_ops.def"
#undef IR_OP
	IR_NOPS
} IrOp;

typedef enum IrType
{
	IR_TYPE_INT = 'i',
	IR_TYPE_FLOAT = 'f',
	IR_TYPE_STRING = 's',
	IR_TYPE_CODES = 'c',   /* an array of integers, coded as in a column */
	IR_TYPE_BOUNDS = 'b',  /* an array of ascending 64-bit integers */
	IR_TYPE_STRINGS = 't', /* an array of strings */
	IR_TYPE_ANY = '*'	   /* only in ir_ops.def: the type of the first operand */
} IrType;

typedef struct IrOpInfo
{
	const char *helper;
	int			arity;
	const char *operand_types;
	IrType		result_type;
	uint32_t	fault;
} IrOpInfo;

extern const IrOpInfo ir_ops[IR_NOPS];

/* Operands come earlier in the array than their user; unused ones are zero. */
typedef struct IrExpr
{
	uint8_t op;	  /* IrOp */
	uint8_t type; /* IrType */
	IrRef	operand[IR_MAX_OPERANDS];
} IrExpr;

/* Its elements come with the arguments, unless it is a column's dictionary. */
typedef struct IrArray
{
	uint16_t type; /* IrType */
	IrRef	 column;
} IrArray;

typedef struct IrKey
{
	IrRef value;
	IrRef column; /* if any, the result is to carry that dictionary's strings for it */
} IrKey;

/* Folds an expression's values in one pipeline into a cell of the result. */
typedef struct IrAccumulator
{
	uint8_t kind; /* CellKind */
	uint8_t pipeline;
	IrRef	input; /* skipped where NULL */
} IrAccumulator;

typedef enum IrSink
{
	IR_SINK_RESULT, /* all of these have the same number of keys */
	IR_SINK_SET,	/* the distinct keys, for a later pipeline */
	IR_SINK_RANK	/* comes last, and may drop groups of the result; see protocol.h */
} IrSink;

/*
 * The columns of a pipeline that reads groups are their keys and then their cells.  The
 * pipeline that ranks reads the result, and has no source.
 */
typedef struct IrPipeline
{
	IrRef	 source;	  /* a pipeline that makes a set, or none for the tables */
	IrRef	 filter;	  /* rows pass where this is true */
	IrRef	 skip_filter; /* implied by it; may be tested on ranges of hidden rows */
	uint16_t sink;		  /* IrSink */
	IrRef	 first_key;
	uint16_t nkeys;
} IrPipeline;

typedef struct IrCounts
{
	uint16_t npipelines;
	uint16_t nexprs;
	uint16_t nkeys;
	uint16_t naccumulators;
	uint16_t nconsts;
	uint16_t narrays;
	uint16_t ncolumns;
	uint16_t nargs;
} IrCounts;

typedef struct IrPlan
{
	IrCounts			 counts;
	const IrPipeline	*pipelines;
	const IrExpr		*exprs;
	const IrKey			*keys;
	const IrAccumulator *accumulators;
	const Wide			*consts;
	const IrArray		*arrays;
} IrPlan;

/* A plan without pipelines computes nothing: its columns are only to be loaded. */
static inline bool
ir_scans(const IrPlan *plan)
{
	return plan->counts.npipelines > 0;
}

static inline bool
ir_reads_tables(const IrPipeline *pipeline)
{
	return pipeline->source == IR_NONE && pipeline->sink != IR_SINK_RANK;
}

/* How many cells the pipeline's sink has. */
static inline int
ir_ncells(const IrPlan *plan, const IrPipeline *pipeline)
{
	return pipeline->sink == IR_SINK_RESULT ? plan->counts.naccumulators : 0;
}

/* The size of a kernel's arguments, which must not exceed KERNEL_ARGS_BYTES. */
static inline size_t
ir_args_size(const IrCounts *counts, int nkeys)
{
	return (counts->nargs + 1) * sizeof(Wide) +
		   (counts->narrays + 1) * sizeof(KernelArray) + (nkeys + 1) * sizeof(GroupKey);
}

extern const IrPipeline *ir_result(const IrPlan *plan);
extern const IrPipeline *ir_source(const IrPlan *plan, const IrPipeline *pipeline);
extern int				 ir_ncolumns(const IrPlan *plan, const IrPipeline *pipeline);
extern IrRef  ir_input(const IrPlan *plan, const IrPipeline *pipeline, int cell);
extern IrType ir_result_type(const IrExpr *exprs, const IrExpr *expr);

extern int	ir_mark_operands(const IrPlan *plan, bool *needed);
extern void ir_mark_outputs(const IrPlan *plan, const IrPipeline *pipeline,
							bool *needed);

extern void ir_result_init(const IrPlan *plan, KernelResult *result);
extern void ir_result_merge(const IrPlan *plan, KernelResult *into,
							const KernelResult *other);

/* In ir_wire.c. */
extern void ir_write(const IrPlan *plan, WireWriter *out);
extern bool ir_read(WireReader *in, IrPlan *plan);

#endif /* GPUQ6_IR_H */
