/*
 * pages.h
 *	  Pinning a table's pages, mostly in order.
 */
#ifndef GPUQ6_PAGES_H
#define GPUQ6_PAGES_H

#include "storage/bufmgr.h"

typedef struct PageReader
{
	Relation			 rel; /* the user sets this */
	BufferAccessStrategy strategy;
	Buffer last; /* the buffer pinned last, which may be unpinned by now */
} PageReader;

extern PageReader gpuq6_page_reader(uint32 npages);
extern Buffer	  gpuq6_pin_page(PageReader *reader, BlockNumber block);

#endif /* GPUQ6_PAGES_H */
