/*
 * load.c
 *	  The requests of a process that decodes pages for a query.
 *
 * A loader is a producer of the query's conclusion while it has a task.  Every page
 * of the task must come back in a piece; otherwise the query fails,
 * so a loader that dies cannot cost it rows.
 *
 * The handlers return false if a request was out of turn or malformed.
 */
#include "engine/load.h"

#include <stdlib.h>

#include "engine/leader.h"
#include "engine/upload.h"

void
loader_quit(Loader *loader)
{
	Error err;

	if (loader->query == NULL)
		return;
	if (loader->upload != NULL || !pageset_is_empty(&loader->missing))
	{
		error_format(&err, "a loader stopped early");
		query_fail(loader->query, &err);
	}
	if (loader->upload != NULL)
		upload_submit(loader->upload);
	task_producer_done(&loader->query->conclude);
	loader->upload = NULL;
	loader->query = NULL;
}

static void
take_task(Loader *loader, Query *query)
{
	bool running = query_is_running(query);

	pthread_mutex_lock(&query->lock);
	if (running && !query->finishing && query->ntasks_taken < query->offer.ntasks)
	{
		/* The leader is still a producer, so the query cannot have been concluded. */
		task_add_producer(&query->conclude);
		loader->query = query;
		while (query->next_lack == query->coverages[query->next_table]->nlacks)
		{
			query->next_table++;
			query->next_lack = 0;
		}
		query->next_lack = coverage_task(query->coverages[query->next_table],
										 query->next_lack, &loader->task);
		loader->task.table = query->next_table;
		loader->task.ordinal = query->ntasks_taken++;
		loader->missing = loader->task.pages;
	}
	pthread_mutex_unlock(&query->lock);
}

bool
loader_next(Loader *loader, WireReader *in, Peer *peer)
{
	const NextRequest *request = wire_take(in, NextRequest, 1);
	Query			  *query;

	if (request == NULL)
		return false;
	loader_quit(loader);
	loader->task = (LoadTask){0};

	query = leader_find_query(request->query_id);
	if (query != NULL)
		take_task(loader, query);
	query_release(query);
	peer_reply(peer, MSG_TASK, &loader->task, sizeof(LoadTask), NULL, 0);
	return true;
}

static bool
values_are_valid(const Strings *values)
{
	for (uint32_t i = 0; i < values->count; i++)
	{
		if (values->offsets[i + 1] - values->offsets[i] > MAX_VALUE_BYTES)
			return false;
	}
	return true;
}

/* A plan that must know every value need not wait to learn that they are too many. */
bool
loader_encode(Loader *loader, WireReader *in, Peer *peer)
{
	Query		   *query = loader->query;
	const uint64_t *column = wire_take(in, uint64_t, 1);
	Dictionary	   *dictionary;
	Strings			values;
	uint32_t	   *codes;
	uint32_t		max_values;
	Error			err;

	if (query == NULL || column == NULL ||
		*column >= (uint64_t) query->cache.ncolumns ||
		(dictionary = query->cache.dictionaries[*column]) == NULL ||
		!strings_read(in, &values) || !values_are_valid(&values))
		return false;

	codes = calloc(values.count + 1, sizeof(uint32_t));
	if (codes != NULL ? !dictionary_encode(dictionary, &values, codes, &err)
					  : !error_no_memory(&err))
		query_fail(query, &err);
	max_values = query->request.profiles[*column].max_values;
	if (max_values > 0 && dictionary_count(dictionary) > max_values)
		query_outdate(query);

	peer_reply(peer, MSG_CODES, codes,
			   query_is_running(query) ? values.count * sizeof(uint32_t) : 0, NULL, 0);
	free(codes);
	return true;
}

static bool
piece_is_valid(const Loader *loader, const PieceHeader *piece,
			   const PieceColumn *columns)
{
	PageSet unasked = pageset_subtract(&piece->pages, &loader->missing);
	PageSet unwanted = pageset_subtract(&piece->pages, &loader->task.wanted);

	for (int i = 0; i < loader->query->cache.ncolumns; i++)
	{
		if (!summary_is_valid(&columns[i].summary))
			return false;
	}
	return pageset_is_empty(&unasked) &&
		   layout_is_valid(&piece->layout, &piece->pages) &&
		   (!piece->keep || pageset_is_empty(&unwanted));
}

bool
loader_reserve(Loader *loader, WireReader *in, Peer *peer)
{
	Query			  *query = loader->query;
	const PieceHeader *piece = wire_take(in, PieceHeader, 1);
	const PieceColumn *columns;

	if (query == NULL || loader->upload != NULL)
		return false;
	columns = wire_take(in, PieceColumn, query->cache.ncolumns);
	if (in->overrun || !piece_is_valid(loader, piece, columns))
		return false;
	loader->missing = pageset_subtract(&loader->missing, &piece->pages);

	for (int i = 0; i < query->cache.ncolumns; i++)
		query_rescale(query, i, columns[i].scale_needed);
	if (query_is_running(query))
		loader->upload = upload_begin(query, &loader->task, piece, columns, peer,
									  loader->last_offset_bytes);
	if (loader->upload == NULL)
		peer_reply(peer, MSG_SLOT, &(Slot){.granted = false}, sizeof(Slot), NULL, 0);
	return true;
}

bool
loader_submit(Loader *loader)
{
	if (loader->upload == NULL)
		return false;
	loader->last_offset_bytes = upload_offset(loader->upload);
	upload_submit(loader->upload);
	loader->upload = NULL;
	return true;
}
