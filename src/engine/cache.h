/*
 * cache.h
 *	  The resident segments of all tables.
 */
#ifndef GPUQ6_CACHE_H
#define GPUQ6_CACHE_H

#include "engine/table.h"

/* One query's dealings with one table. */
typedef struct TableUse
{
	Table	 *table;
	ColumnSet columns;
	uint64_t  evicts_before; /* it may evict what is older than this */
	Pending	  pending;		 /* guarded by the registry's lock */
} TableUse;

/* Constant after cache_open(). */
typedef struct CacheUse
{
	uint32_t	ntables;
	int			ncolumns;
	bool		is_sealed; /* no change is left to be noted for any of the tables */
	TableUse   *tables;
	Dictionary *dictionaries[IR_MAX_COLUMNS]; /* or NULL */
	int64_t		scales[IR_MAX_COLUMNS]; /* the greatest that a table keeps it at */
} CacheUse;

extern bool		 cache_open(CacheUse *use, const Request *request, Error *err);
extern void		 cache_close(CacheUse *use);
extern Coverage *cache_cover(TableUse *use, const TableAccess *access, Error *err);
extern uint32_t	 cache_count_demand(const TableUse *use, bool wanted);
extern void		 cache_count_hit(const TableUse *use);

extern void cache_widen(const TableUse *use, const PieceColumn *piece, bool is_patch,
						uint8_t *widths, Summary *summaries);

extern void			cache_set_limits(uint64_t limit_bytes, uint64_t host_limit_bytes);
extern void			cache_evict(const TableKey *key);
extern void			cache_forget_dropped(void);
extern EngineStatus cache_status(void);
extern void			cache_list(uint32_t database, WireWriter *out);

#endif /* GPUQ6_CACHE_H */
