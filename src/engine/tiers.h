/*
 * tiers.h
 *	  Moving resident columns between the device and host memory.
 */
#ifndef GPUQ6_TIERS_H
#define GPUQ6_TIERS_H

#include "engine/table.h"

extern void tiers_make_room_for(Table *table, uint32_t number);
extern bool tiers_balance(void);

#endif /* GPUQ6_TIERS_H */
