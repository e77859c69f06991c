/*
 * upload.c
 *	  Taking one piece from a loader to the device, the cache and the kernel.
 *
 * The tasks of one piece:
 *
 *	admit --> staging memory --> grant --+--> copy --> (scan) --> finish --> conclude
 *	                   loader's SUBMIT --+
 *
 * Staging memory is shared, so a piece holds it only until it has been copied.  A
 * piece that the cache does not keep may then wait on the device for a compiler,
 * so a query's pieces are admitted only while those add up to less than the
 * staging size.
 */
#include "engine/upload.h"

#include <stdlib.h>

#include "engine/keep.h"
#include "engine/scan.h"
#include "engine/staging.h"

struct Upload
{
	Query		   *query; /* alive until "finish" has run */
	Peer		   *peer;
	const TableUse *table;
	bool			keep;
	Segment		   *segment; /* gets its chunks in "copy" */
	ColumnSet		columns;
	Summary			summaries[IR_MAX_COLUMNS]; /* of those */
	uint8_t			widths[IR_MAX_COLUMNS];
	Reservation		reservation;
	bool			is_transient;
	Task			admit;
	Task			copy;
	Task			finish;
	PieceColumn		piece_columns[];
};

/* The caller holds the query's lock. */
static void
admit_held(Query *query)
{
	while (!STAILQ_EMPTY(&query->held_uploads) &&
		   query->transient_bytes < staging_size())
	{
		Upload *upload =
			container_of(STAILQ_FIRST(&query->held_uploads), Upload, admit);

		upload->is_transient = true;
		query->transient_bytes += upload->reservation.size_bytes;
		task_list_release_first(&query->held_uploads);
	}
}

static void
end_transience(Upload *upload)
{
	Query *query = upload->query;

	pthread_mutex_lock(&query->lock);
	if (upload->is_transient)
		query->transient_bytes -= upload->reservation.size_bytes;
	upload->is_transient = false;
	admit_held(query);
	pthread_mutex_unlock(&query->lock);
}

static void
upload_free(Upload *upload)
{
	segment_release(upload->segment);
	peer_release(upload->peer);
	free(upload);
}

static void
run_finish(Task *task)
{
	Upload *upload = container_of(task, Upload, finish);
	Task   *conclude = &upload->query->conclude;

	end_transience(upload);
	upload_free(upload);
	task_producer_done(conclude);
}

static bool
copy_chunks(Upload *upload, Error *err)
{
	const char *codes = staging_memory(&upload->reservation);
	uint32_t	nrows = upload->segment->nrows;
	bool		ok = true;

	for (int i = 0; ok && i < upload->columns.count; i++)
	{
		Chunk chunk = {.column = upload->columns.ids[i],
					   .width = upload->widths[i],
					   .summary = upload->piece_columns[i].summary,
					   .size_bytes = codes_size(nrows, upload->widths[i])};

		ok = segment_upload_chunk(upload->segment, &chunk, &upload->segment->pages,
								  codes, err);
		codes += chunk.size_bytes;
	}
	return device.wait(err) && ok;
}

static void
run_copy(Task *task)
{
	Upload	  *upload = container_of(task, Upload, copy);
	Query	  *query = upload->query;
	Piece	   piece = {upload->segment, &upload->columns, upload->segment->pages};
	QueryStats stats = {.pages_read = pageset_count(&piece.pages),
						.bytes_copied = upload->reservation.size_bytes};
	Error	   err;
	bool	   copied = query_is_running(query);

	if (copied && !copy_chunks(upload, &err))
	{
		query_fail(query, &err);
		copied = false;
	}
	staging_release(&upload->reservation);

	if (copied)
	{
		stats.pages_settled = upload->keep ? stats.pages_read : 0;
		if (upload->keep && keep_loaded(upload->table, piece.segment))
			stats.pages_kept = stats.pages_read;
		if (segment_is_shared(piece.segment))
			end_transience(upload);
		query_add_stats(query, &stats);
		scan_pieces(query, &piece, 1, &upload->finish);
	}
	task_producer_done(&upload->finish);
}

static void
run_admit(Task *task)
{
	staging_reserve(&container_of(task, Upload, admit)->reservation);
}

static void
run_grant(Task *task)
{
	Upload *upload = container_of(task, Upload, reservation.granted);
	Slot	slot = {.granted = true, .offset_bytes = upload->reservation.offset_bytes};

	peer_reply(upload->peer, MSG_SLOT, &slot, sizeof(slot), upload->widths,
			   upload->columns.count);
	task_producer_done(&upload->copy);
}

static void
describe_segment(Segment *segment, const View *view, const LoadTask *task,
				 const PieceHeader *piece)
{
	segment->is_patch = task->is_patch;
	segment->ticket = view->ticket;
	segment->nrows = layout_nrows(&piece->layout);
	segment->pages = piece->pages;
	segment->places->blocks = task->blocks;
	segment->places->writers = piece->writers;
	segment->places->layout = piece->layout;
	PAGESET_FOREACH(page, &piece->pages)
	{
		segment->newest_writer =
			op_greater(uint64_t, segment->newest_writer, piece->writers.of[page]);
	}
}

static bool
prepare(Upload *upload, const LoadTask *task, const PieceHeader *piece, Error *err)
{
	size_t size_bytes = 0;

	upload->table = &upload->query->cache.tables[task->table];
	upload->columns = upload->table->columns;
	upload->columns.summaries = upload->summaries;
	upload->keep = piece->keep;
	upload->segment = segment_create(upload->columns.count);
	if (upload->segment == NULL)
		return error_no_memory(err);
	describe_segment(upload->segment, upload->query->request.view, task, piece);

	cache_widen(upload->table, upload->piece_columns, task->is_patch, upload->widths,
				upload->summaries);
	for (int i = 0; i < upload->columns.count; i++)
		size_bytes += codes_size(upload->segment->nrows, upload->widths[i]);
	upload->reservation.size_bytes = size_bytes;
	return size_bytes <= staging_size() ||
		   error_set(err, "one segment of these columns exceeds gpuq6.staging_size");
}

/*
 * Sends the loader its SLOT once there is staging memory.  The caller, a producer
 * of the query's conclusion, must then submit the upload, whatever happens.  If NULL
 * is returned, the query has failed and nothing is sent.
 */
Upload *
upload_begin(Query *query, const LoadTask *task, const PieceHeader *piece,
			 const PieceColumn *columns, Peer *peer, size_t preferred_offset_bytes)
{
	size_t	columns_bytes = query->cache.ncolumns * sizeof(PieceColumn);
	Upload *upload = calloc(1, sizeof(Upload) + columns_bytes);
	Error	err;

	if (upload == NULL)
	{
		(void) error_no_memory(&err);
		query_fail(query, &err);
		return NULL;
	}
	upload->query = query;
	upload->peer = peer_acquire(peer);
	memcpy(upload->piece_columns, columns, columns_bytes);
	if (!prepare(upload, task, piece, &err))
	{
		query_fail(query, &err);
		upload_free(upload);
		return NULL;
	}

	task_add_producer(&query->conclude);
	task_init(&upload->finish, run_finish);
	task_init(&upload->copy, run_copy);
	task_add_producer(&upload->copy);
	task_init(&upload->reservation.granted, run_grant);
	upload->reservation.offset_bytes = preferred_offset_bytes;
	task_init(&upload->admit, run_admit);

	pthread_mutex_lock(&query->lock);
	STAILQ_INSERT_TAIL(&query->held_uploads, &upload->admit, link);
	admit_held(query);
	pthread_mutex_unlock(&query->lock);
	return upload;
}

/* Meaningful once the loader has had its SLOT. */
size_t
upload_offset(const Upload *upload)
{
	return upload->reservation.offset_bytes;
}

void
upload_submit(Upload *upload)
{
	task_producer_done(&upload->copy);
}
