/*
 * cache.h
 *	  The resident segments of all tables.
 */
#ifndef GPUQ6_CACHE_H
#define GPUQ6_CACHE_H

#include "engine/coverage.h"

/* One query's dealings with the cache.  Constant after cache_open(). */
typedef struct CacheUse
{
	struct Table *table;
	ColumnSet	  columns;
	int32_t		  scales[IR_MAX_COLUMNS]; /* that the cache keeps the columns at */
	uint64_t	  evicts_before;		  /* it may evict what is older than this */
} CacheUse;

extern bool		 cache_open(CacheUse *use, const Request *request, Error *err);
extern void		 cache_close(CacheUse *use);
extern Coverage *cache_cover(const CacheUse *use, const Request *request, Error *err);
extern uint32_t	 cache_count_demand(const CacheUse *use, bool wanted);
extern void		 cache_count_hit(const CacheUse *use);

extern Segment *cache_segment(const CacheUse *use, uint32_t number);
extern void cache_widen(const CacheUse *use, const PieceColumn *piece, uint8_t *widths,
						ColumnSet *columns);
extern bool cache_keep(const CacheUse *use, uint32_t number, const Segment *segment);
extern void cache_restamp(const CacheUse *use, uint32_t number, const Segment *segment,
						  const Stamp *stamp, const PageSet *pages);

extern void			cache_set_limit(uint64_t limit_bytes);
extern void			cache_evict(const TableKey *key);
extern void			cache_forget_dropped(void);
extern EngineStatus cache_status(void);
extern void			cache_list(uint32_t database, WireWriter *out);

#endif /* GPUQ6_CACHE_H */
