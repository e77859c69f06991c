/*
 * lookup_cache.h
 *	  The lookup tables that this backend has made lately.
 */
#ifndef GPUQ6_LOOKUP_CACHE_H
#define GPUQ6_LOOKUP_CACHE_H

#include "pg/lower/program.h"

/* The results of an expression, by the codes of its column. */
typedef struct LookupTable
{
	uint32		 nvalues; /* of the column */
	ProgramArray values;  /* with a last element for NULL, unless that yields NULL */
	ProgramArray display_scales; /* of numerics, if they differ */
	int			 scale;
	StringSet	 pool; /* of a coded type; nothing can be added */
} LookupTable;

extern bool gpuq6_recall_lookup(const SourceColumn *column, Node *expr,
								uint32 max_values, LookupTable *table);
extern void gpuq6_remember_lookup(const SourceColumn *column, Node *expr,
								  const LookupTable *table);
extern void gpuq6_forget_lookups(void);

#endif /* GPUQ6_LOOKUP_CACHE_H */
