/*
 * dictionary.h
 *	  The values that the codes of a column stand for.
 */
#ifndef GPUQ6_DICTIONARY_H
#define GPUQ6_DICTIONARY_H

#include "engine/mirror.h"
#include "runtime/refcount.h"

typedef struct Dictionary Dictionary;

/* Finds a dictionary; compared as bytes. */
typedef struct DictionaryName
{
	uint32_t	  database;
	uint32_t	  type;
	DictionaryKey key;
	DerivationKey derivation;
} DictionaryName;

extern Dictionary *dictionary_open(const DictionaryName *name);
extern Dictionary *dictionary_acquire(Dictionary *dictionary);
extern void		   dictionary_release(Dictionary *dictionary);
extern uint64_t	   dictionary_id(const Dictionary *dictionary);
extern uint32_t	   dictionary_count(const Dictionary *dictionary);
extern void		   dictionary_settle(Dictionary *dictionary);

extern bool	   dictionary_encode(Dictionary *dictionary, const Strings *values,
								 uint32_t *codes, Error *err);
extern Strings dictionary_begin_read(Dictionary *dictionary);
extern void	   dictionary_end_read(Dictionary *dictionary);

extern Mirror *dictionary_mirror(Dictionary *dictionary, KernelArray *array,
								 Error *err);

/* For the cache. */
extern void		dictionary_pin(const DictionaryName *name, uint64_t id, int change);
extern uint64_t dictionary_share(const DictionaryName *name, uint64_t id);
extern uint64_t dictionaries_size(void);
extern void		dictionaries_forget(const TableKey *table);
extern void		dictionaries_forget_idle(void);

#endif /* GPUQ6_DICTIONARY_H */
