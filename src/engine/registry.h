/*
 * registry.h
 *	  All tables that the cache knows of, and their lock.
 */
#ifndef GPUQ6_REGISTRY_H
#define GPUQ6_REGISTRY_H

#include "engine/table.h"

extern TableList registry;

extern void registry_lock(void);
extern void registry_unlock(void);

extern Table *registry_find(const FileKey *file);
extern Table *registry_open(const TableRequest *request);
extern void	  registry_remove(Table *table);

#endif /* GPUQ6_REGISTRY_H */
