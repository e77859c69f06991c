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
	uint64 dictionary_id; /* as which the column's was known... */
	uint32 nvalues;		  /* ...and how far */
} ProgramArray;

/* That of one relation; see offload.h. */
typedef struct Program
{
	/* What it is built from. */
	const OffloadRel *rel; /* NULL if it only loads */
	Source			 *source;
	struct Program	**peers; /* of all relations, by varno; ends with NULL */
	NullableDatum	 *arguments;
	bool			  is_trial; /* at plan time, when nothing may be evaluated */
	bool			  regroups; /* the backend merges its groups; see late_keys.c */
	bool   hides_rows;	/* the tables have rows that the user must not learn of */
	uint32 max_values;	/* of a dictionary that is gone through in the backend */
	uint64 deadline_ns; /* for doing so */

	/* Of the side that the engine has made of it, in this round or an earlier one. */
	SideStats side;
	char	 *sent; /* the request, up to its tables; or NULL */
	size_t	  sent_bytes;

	struct Program *consumer; /* whose side it makes, if any */
	int				side_number;
	bool			is_indexed;
	bool			is_set;
	IrPipeline export; /* that makes the side, of "exports" */

	bool		is_unscannable; /* a refusal is due to its relation alone */
	int			refused_key;	/* or to that one of its offload, counting from one */
	const char *refusal;		/* the first reason why it cannot be built */
	List	   *pools;			/* Codebooks */
	List	   *outputs;		/* Outputs: keys, aggregates, then GROUPING() calls */
	bool   reads_outputs; /* a Var numbers one of those, rather than an attribute */
	int	   nsets;
	Wide  *sets;			/* the keys that each grouping set drops */
	double npartial_groups; /* a guess; see expansion.c */
	uint64 max_groups;
	bool   keeps_ties;

	IrPlan			plan; /* points to the arrays below */
	IrPipeline		pipelines[IR_MAX_PIPELINES];
	IrExpr			exprs[IR_MAX_EXPRS];
	IrKey			keys[IR_MAX_KEYS];
	IrAccumulator	accumulators[IR_MAX_ACCUMULATORS];
	Wide			consts[IR_MAX_CONSTS];
	IrArray			arrays[IR_MAX_ARRAYS];
	ProgramArray	array_contents[IR_MAX_ARRAYS];
	Wide			args[IR_MAX_ARGS];
	IrField			fields[IR_MAX_FIELDS];
	IrJoin			joins[IR_MAX_JOINS];
	IrAccumulator	partials[IR_MAX_ACCUMULATORS];
	SourceColumn   *columns[IR_MAX_STORED]; /* of a field, only with a dictionary */
	struct Program *sides[IR_MAX_SIDES];	/* NULL for streamed rows */
	IrKey			exports[KERNEL_MAX_KEYS];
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

extern IrRef gpuq6_import(Program *program, Program *from, IrRef ref, IrRef *column);
extern int gpuq6_add_pipeline(Program *program, IrPipeline pipeline, const IrKey *keys);
extern int gpuq6_ir_accumulate(Program *program, int pipeline, CellKind kind,
							   IrRef input);

extern int gpuq6_ir_partial(Program *program, CellKind kind, IrRef input);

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
