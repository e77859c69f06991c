/*
 * extension.h
 *	  Whether the extension exists in this database.
 */
#ifndef GPUQ6_EXTENSION_H
#define GPUQ6_EXTENSION_H

#include "nodes/pathnodes.h"

extern bool gpuq6_extension_exists(void);
extern void gpuq6_plan_depends_on_extension(PlannerInfo *root);
extern void gpuq6_install_drop_hook(void);

#endif /* GPUQ6_EXTENSION_H */
