/*
 * ir.h
 *	  A query as the engine sees it.
 *
 * A plan is a list of pipelines.  Each one takes rows from the tables, from a side, or
 * from the groups that an earlier one has made, filters them, joins them with sides and
 * ends in a sink, and becomes one kernel.  Together they make the plan's result: a row
 * of keys and cells for each group, or, without keys, one row of cells.
 *
 * A plan may instead end by making a SIDE: rows of fields that stay on the device for
 * later plans.  So a join of several tables is a plan for each.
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
#define IR_MAX_SIDES 16
#define IR_MAX_JOINS (2 * IR_MAX_SIDES)
#define IR_MAX_FIELDS KERNEL_MAX_KEYS /* of all sides together */

/* The columns of any source. */
#define IR_MAX_SOURCE_COLUMNS (KERNEL_MAX_KEYS + KERNEL_MAX_CELLS)

/* An index into one of the plan's arrays. */
typedef uint16_t IrRef;

#define IR_NONE ((IrRef) -1)

/* Where a dictionary is named by its column, a field of a side can stand too. */
#define IR_FIELD_COLUMN(field) (IR_MAX_COLUMNS + (field))
#define IR_MAX_STORED IR_FIELD_COLUMN(IR_MAX_FIELDS)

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

typedef struct IrField
{
	uint16_t side;
	uint16_t number; /* among the keys of the pipeline that made it */
} IrField;

/* Each expression may read the fields of the sides joined so far. */
typedef struct IrJoin
{
	uint8_t side;
	uint8_t kind;	 /* MatchKind */
	uint8_t screens; /* its key is also looked for before any join; see feed_cuda.cuh */
	uint8_t spreads; /* see join_cuda.cuh */
	IrRef	key; /* rows match where this equals their first field, modulo 2^64... */
	IrRef	condition; /* ...and this is true */
	IrRef	filter;	   /* of what the join yields */
} IrJoin;

/* Sides, a bit for each. */
typedef uint32_t IrSides;

/* The bit that stands for the columns of a pipeline's source. */
#define IR_COLUMNS ((IrSides) 1 << IR_MAX_SIDES)

typedef enum IrSink
{
	IR_SINK_RESULT,	 /* all of these have the same number of keys */
	IR_SINK_SET,	 /* the distinct keys, for a later pipeline */
	IR_SINK_PARTIAL, /* groups with the plan's "partials" as cells, likewise */
	IR_SINK_SIDE,	 /* comes last; its keys are the fields */
	IR_SINK_RANK	 /* comes last, and may drop groups of the result; see protocol.h */
} IrSink;

/*
 * The columns of a pipeline that reads groups are their keys and then their cells.  The
 * pipeline that ranks reads the result, and has no source.
 */
#define IR_FIRST_SIDE ((IrRef) -2)

typedef struct IrPipeline
{
	IrRef	 source; /* an earlier pipeline, IR_FIRST_SIDE, or none for the tables */
	IrRef	 filter; /* rows pass where this is true */
	IrRef	 skip_filter; /* that, or true; is tested on the ranges of segments */
	uint16_t sink;		  /* IrSink */
	IrRef	 first_key;
	uint16_t nkeys;
	IrRef	 first_join;
	uint16_t njoins;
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
	uint16_t nsides;
	uint16_t nfields;
	uint16_t njoins;
	uint16_t npartials;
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
	const IrField		*fields;
	const IrJoin		*joins;
	const IrAccumulator *partials;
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

/*
 * Whether the pipeline's rows come from the tables or a side, rather than from groups.
 */
static inline bool
ir_reads_rows(const IrPipeline *pipeline)
{
	return ir_reads_tables(pipeline) || pipeline->source == IR_FIRST_SIDE;
}

/* What the pipeline can read before any join. */
static inline IrSides
ir_source_sides(const IrPipeline *pipeline)
{
	return pipeline->source == IR_FIRST_SIDE ? 1 : IR_COLUMNS;
}

static inline bool
ir_makes_side(const IrPlan *plan)
{
	return ir_scans(plan) &&
		   plan->pipelines[plan->counts.npipelines - 1].sink == IR_SINK_SIDE;
}

/* How many cells the pipeline's sink has. */
static inline int
ir_ncells(const IrPlan *plan, const IrPipeline *pipeline)
{
	return pipeline->sink == IR_SINK_RESULT	   ? plan->counts.naccumulators
		   : pipeline->sink == IR_SINK_PARTIAL ? plan->counts.npartials
											   : 0;
}

static inline const IrAccumulator *
ir_cell(const IrPlan *plan, const IrPipeline *pipeline, int cell)
{
	return &(pipeline->sink == IR_SINK_PARTIAL ? plan->partials
											   : plan->accumulators)[cell];
}

static inline const IrJoin *
ir_join(const IrPlan *plan, const IrPipeline *pipeline, int number)
{
	return &plan->joins[pipeline->first_join + number];
}

/* The columns and then the fields, each as a dictionary would be named by it. */
static inline int
ir_nstored(const IrCounts *counts)
{
	return counts->ncolumns + counts->nfields;
}

static inline IrRef
ir_stored(const IrCounts *counts, int position)
{
	return position < counts->ncolumns ? position
									   : IR_FIELD_COLUMN(position - counts->ncolumns);
}

/* The size of a kernel's arguments, which must not exceed KERNEL_ARGS_BYTES. */
static inline size_t
ir_args_size(const IrCounts *counts, int nkeys)
{
	return (counts->nargs + 1) * sizeof(Wide) +
		   (counts->narrays + 1) * sizeof(KernelArray) +
		   (nkeys + counts->nfields + 1) * sizeof(GroupKey) +
		   counts->nsides * sizeof(KernelSide);
}

extern const IrPipeline *ir_result(const IrPlan *plan);
extern const IrPipeline *ir_source(const IrPlan *plan, const IrPipeline *pipeline);
extern int				 ir_ncolumns(const IrPlan *plan, const IrPipeline *pipeline);
extern IrRef  ir_input(const IrPlan *plan, const IrPipeline *pipeline, int cell);
extern IrType ir_result_type(const IrExpr *exprs, const IrExpr *expr);

extern int	ir_mark_operands(const IrPlan *plan, bool *needed);
extern void ir_mark_outputs(const IrPlan *plan, const IrPipeline *pipeline,
							bool *needed);

extern void ir_mark_pipeline(const IrPlan *plan, const IrPipeline *pipeline,
							 bool *needed);
extern void ir_find_sides(const IrPlan *plan, IrSides *sides);

extern void ir_result_init(const IrPlan *plan, KernelResult *result);
extern void ir_result_merge(const IrPlan *plan, KernelResult *into,
							const KernelResult *other);

/* In ir_wire.c. */
extern void ir_write(const IrPlan *plan, WireWriter *out);
extern bool ir_read(WireReader *in, IrPlan *plan);

#endif /* GPUQ6_IR_H */
