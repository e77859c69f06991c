/*
 * ranking.h
 *	  Choosing the first groups by their ranks, without sorting them.
 */
#ifndef GPUQ6_RANKING_H
#define GPUQ6_RANKING_H

#include "engine/groups.h"

/* So many groups cost the backend about as much as one more pass costs here. */
#define FEW_GROUPS 256

typedef struct Ranking
{
	DeviceAddr		   ranks;
	const GroupLayout *layout;	   /* of the ranks */
	uint64_t		   max_groups; /* zero for all that have a rank */
	bool			   keeps_ties;
} Ranking;

extern GroupTable *ranking_choose(const Ranking *ranking, GroupTable *table,
								  Error *err);

#endif /* GPUQ6_RANKING_H */
