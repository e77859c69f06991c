/*
 * ir.h
 *	  A query as the engine sees it.
 *
 * A plan is a tree of pipelines.  Each one takes rows from a source, filters
 * them and ends in a sink, and becomes one kernel.  What a sink produces goes
 * to the pipeline named as its consumer; that of the root goes to the backend.
 *
 * Expressions know two types, exact integers and doubles.  What SQL's types
 * mean (scales, ranges, time zones) has been spelled out by the backend.  Each
 * expression yields a value, NULL, or a fault.  A fault flows upward only
 * through operands that SQL would have evaluated, and counts only if it
 * reaches the filter of a visible row or an accumulator of a row that passed.
 *
 * A plan is the query's shape.  The values of literals and parameters are not
 * part of it: they are arguments, so one kernel serves them all.
 */
#ifndef GPUQ6_IR_H
#define GPUQ6_IR_H

#include "common/wire.h"
#include "cuda/cell.h"

#define IR_MAX_EXPRS 2048
#define IR_MAX_COLUMNS 128
#define IR_MAX_CONSTS 128
#define IR_MAX_ARGS KERNEL_MAX_ARGS
#define IR_MAX_ACCUMULATORS KERNEL_MAX_CELLS
#define IR_MAX_OPERANDS 3

/* An index into one of the plan's arrays. */
typedef uint16_t IrRef;

#define IR_NONE ((IrRef) -1)

typedef enum IrOp
{
#define IR_OP(name, helper, arity, operands, result, fault) IR_##name,
#include "common/ir_ops.def"
#undef IR_OP
	IR_NOPS
} IrOp;

typedef enum IrType
{
	IR_TYPE_INT,
	IR_TYPE_FLOAT,
	IR_TYPE_ANY /* only in ir_ops.def: the type of the first operand */
} IrType;

typedef struct IrOpInfo
{
	const char *helper;
	int			arity;
	IrType		operand_type;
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

/* Folds an expression's values into a cell, skipping NULLs. */
typedef struct IrAccumulator
{
	uint16_t kind; /* CellKind */
	IrRef	 input;
} IrAccumulator;

typedef enum IrSource
{
	IR_SOURCE_TABLE /* the plan's columns */
} IrSource;

typedef enum IrSink
{
	IR_SINK_AGGREGATE /* one cell for each of the plan's accumulators */
} IrSink;

typedef struct IrPipeline
{
	uint16_t source;	  /* IrSource */
	IrRef	 filter;	  /* rows pass where this is true */
	IrRef	 skip_filter; /* implied by it; may be tested on ranges of hidden rows */
	uint16_t sink;		  /* IrSink */
	IrRef	 consumer;
} IrPipeline;

typedef struct IrCounts
{
	uint16_t npipelines;
	uint16_t nexprs;
	uint16_t naccumulators;
	uint16_t nconsts;
	uint16_t ncolumns;
	uint16_t nargs;
} IrCounts;

/* Pipelines come before their consumers, so the last one is the root. */
typedef struct IrPlan
{
	IrCounts			 counts;
	const IrPipeline	*pipelines;
	const IrExpr		*exprs;
	const IrAccumulator *accumulators;
	const Wide			*consts;
} IrPlan;

/* A plan without pipelines computes nothing: its columns are only to be loaded. */
static inline bool
ir_scans(const IrPlan *plan)
{
	return plan->counts.npipelines > 0;
}

static inline const IrPipeline *
ir_root(const IrPlan *plan)
{
	return &plan->pipelines[plan->counts.npipelines - 1];
}

extern IrType ir_result_type(const IrExpr *exprs, const IrExpr *expr);
extern void	  ir_result_init(const IrPlan *plan, KernelResult *result);
extern void	  ir_result_merge(const IrPlan *plan, KernelResult *into,
							  const KernelResult *other);
extern void	  ir_write(const IrPlan *plan, WireWriter *out);
extern bool	  ir_read(WireReader *in, IrPlan *plan);

#endif /* GPUQ6_IR_H */
