/*
 * codebook.h
 *	  What the codes of text and other wide types stand for.
 */
#ifndef GPUQ6_CODEBOOK_H
#define GPUQ6_CODEBOOK_H

#include "pg/lower/value.h"
#include "pg/vector.h"

/* Going through so many values takes about as long as a kernel that reads strings. */
#define FEW_VALUES 4096
#define MAX_VALUES 1000000

struct Codebook
{
	Oid	  type;
	int16 length;
	bool  by_value;

	SourceColumn *column; /* either the engine's dictionary of this... */
	IrRef		  column_number;
	StringSet	  pool; /* ...or the query's own */
};

/* A coded value, sorted. */
typedef struct Order
{
	IrRef	rank;  /* the same for equal values */
	IrRef	place; /* different for each code */
	uint32 *codes; /* by place */
} Order;

extern Codebook *gpuq6_codebook_create(Oid type);
extern Codebook *gpuq6_pool(Program *program, const TypeInfo *type);
extern uint32	 gpuq6_pool_add(Codebook *pool, Datum datum);

extern bool	   gpuq6_enumerate(Program *program, const Codebook *codebook,
							   uint32 max_values);
extern Strings gpuq6_codebook_strings(const Codebook *codebook);
extern Datum   gpuq6_codebook_datum(const Codebook *codebook, const Strings *strings,
									uint32 code);
extern ProgramArray gpuq6_pack_codes(const Codebook *codebook, const Vector *elements,
									 uint32 count);
extern IrRef		gpuq6_look_up(Program *program, const Codebook *codebook,
								  uint32 max_values, ProgramArray array, IrRef code);

extern bool	 gpuq6_is_plain_type(Oid type);
extern Value gpuq6_in_pool(Program *program, const Value *value, Codebook *pool);
extern Order gpuq6_order(Program *program, const Value *value, Oid collation,
						 uint32 max_values);
extern bool	 gpuq6_is_deterministic(Oid collation);
extern bool	 gpuq6_codes_are_distinct(const Value *value, Oid collation);

#endif /* GPUQ6_CODEBOOK_H */
