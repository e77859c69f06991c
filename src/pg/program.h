/*
 * program.h
 *	  A query's IR while it is being built, with what the backend adds to it.
 */
#ifndef GPUQ6_PROGRAM_H
#define GPUQ6_PROGRAM_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

#include "common/ir.h"
#include "common/protocol.h"

typedef struct Program
{
	/* What it is built from. */
	Relation			 rel;
	const NullableDatum *arguments; /* NULL at plan time, when all count as NULL */

	const char *refusal; /* the first reason why it cannot be built */
	List	   *outputs; /* for aggregates.c, one for each aggregate */

	IrPlan		  plan; /* points to the arrays below */
	IrPipeline	  pipeline;
	IrExpr		  exprs[IR_MAX_EXPRS];
	IrAccumulator accumulators[IR_MAX_ACCUMULATORS];
	Wide		  consts[IR_MAX_CONSTS];
	Wide		  args[IR_MAX_ARGS];
	ColumnKey	  columns[IR_MAX_COLUMNS];
} Program;

extern Program *gpuq6_program_create(Relation rel, const NullableDatum *arguments);
extern void		gpuq6_program_restart(Program *program);
extern IrRef	gpuq6_refuse(Program *program, const char *reason);

extern IrRef gpuq6_ir(Program *program, IrOp op, IrRef a, IrRef b);
extern IrRef gpuq6_ir_check(Program *program, IrRef value, int128_t min, int128_t max);
extern IrRef gpuq6_ir_const(Program *program, int128_t value);
extern IrRef gpuq6_ir_float(Program *program, double value);
extern IrRef gpuq6_ir_arg(Program *program, int128_t value, int min_bits);
extern IrRef gpuq6_ir_column(Program *program, ColumnKey *key);
extern int	 gpuq6_ir_accumulate(Program *program, CellKind kind, IrRef input);

#define gpuq6_ir_unary(program, op, a) gpuq6_ir(program, op, a, 0)
#define gpuq6_ir_null(program) gpuq6_ir(program, IR_UNKNOWN, 0, 0)

#endif /* GPUQ6_PROGRAM_H */
