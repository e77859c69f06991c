/*
 * recall.h
 *	  The small dictionaries that this backend has been sent.
 */
#ifndef GPUQ6_RECALL_H
#define GPUQ6_RECALL_H

#include "pg/source.h"

extern void gpuq6_remember_dictionary(const SourceColumn *column);
extern void gpuq6_recall_dictionary(SourceColumn *column);
extern bool gpuq6_forget_dictionaries(void);

#endif /* GPUQ6_RECALL_H */
