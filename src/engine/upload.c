/*
 * upload.c
 *	  Taking one piece from a loader to the device, the cache and the kernel.
 *
 * The tasks of one piece:
 *
 *	staging memory --> grant --+--> copy --> (scan) --> finish --> query's reply
 *	loader's SUBMIT -----------+
 *
 * A piece that the cache does not keep holds its staging memory until it has
 * been scanned.  That way the staging size also bounds the device memory that
 * such pieces take while they wait for a compiler.
 */
#include "engine/upload.h"

#include <stdlib.h>

#include "engine/scan.h"
#include "engine/staging.h"

struct Upload
{
	Query	   *query; /* alive until "finish" has run */
	Peer	   *peer;
	uint32_t	segment_number;
	bool		keep;
	Segment	   *segment; /* gets its chunks in "copy" */
	ColumnSet	columns;
	uint8_t		widths[IR_MAX_COLUMNS];
	Reservation reservation;
	bool		reserved;
	Task		copy;
	Task		finish;
	PieceColumn piece_columns[];
};

static void
release_staging(Upload *upload)
{
	if (upload->reserved)
		staging_release(&upload->reservation);
	upload->reserved = false;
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
	Task   *reply = &upload->query->reply;

	release_staging(upload);
	upload_free(upload);
	task_producer_done(reply);
}

static bool
copy_chunks(Upload *upload, Error *err)
{
	const char *codes = staging_memory(&upload->reservation);
	uint32_t	nrows = layout_nrows(&upload->segment->layout);
	bool		ok = true;

	for (int i = 0; ok && i < upload->columns.count; i++)
	{
		Chunk chunk = {.column = upload->columns.ids[i],
					   .width = upload->widths[i],
					   .summary = upload->piece_columns[i].summary,
					   .size_bytes = codes_size(nrows, upload->widths[i])};

		ok = segment_upload_chunk(upload->segment, &chunk, codes, err);
		codes += chunk.size_bytes;
	}
	return device.wait(err) && ok;
}

static void
run_copy(Task *task)
{
	Upload	  *upload = container_of(task, Upload, copy);
	Query	  *query = upload->query;
	Piece	   piece = {upload->segment, upload->segment->pages};
	QueryStats stats = {.pages_read = pageset_count(&piece.pages),
						.bytes_copied = upload->reservation.size_bytes};
	Error	   err;

	if (!query_is_running(query))
		;
	else if (!copy_chunks(upload, &err))
		query_fail(query, &err);
	else
	{
		if (upload->keep &&
			cache_keep(&query->cache, upload->segment_number, piece.segment))
		{
			stats.pages_kept = stats.pages_read;
			release_staging(upload);
		}
		query_add_stats(query, &stats);
		scan_pieces(query, &piece, 1, &upload->columns, &upload->finish);
	}
	task_producer_done(&upload->finish);
}

static void
run_grant(Task *task)
{
	Upload *upload = container_of(task, Upload, reservation.granted);
	Slot	slot = {.granted = true,
					.offset_bytes = upload->reservation.offset_bytes,
					.layout = upload->segment->layout};

	upload->reserved = true;
	peer_reply(upload->peer, MSG_SLOT, &slot, sizeof(slot), upload->widths,
			   upload->columns.count);
	task_producer_done(&upload->copy);
}

/*
 * If the resident segment has the same rows, the piece adopts its layout, gaps
 * and all, so that its columns can join those that are there.
 */
static void
describe_segment(Upload *upload, const LoadTask *task, const PieceHeader *piece)
{
	Segment *segment = upload->segment;
	Segment *old =
		piece->keep ? cache_segment(&upload->query->cache, task->segment) : NULL;

	segment->stamp = task->stamp;
	segment->pages = piece->pages;
	segment->versions = piece->versions;
	if (old != NULL &&
		segment_holds(old, &piece->pages, &piece->versions, &piece->layout))
		segment->layout = old->layout;
	else
		segment->layout = piece->layout;
	segment_release(old);
}

static bool
prepare(Upload *upload, const LoadTask *task, const PieceHeader *piece, Error *err)
{
	size_t size_bytes = 0;

	upload->segment_number = task->segment;
	upload->keep = piece->keep;
	upload->segment = segment_create(upload->query->cache.columns.count);
	if (upload->segment == NULL)
		return error_no_memory(err);
	describe_segment(upload, task, piece);

	cache_widen(&upload->query->cache, upload->piece_columns, upload->widths,
				&upload->columns);
	for (int i = 0; i < upload->columns.count; i++)
		size_bytes +=
			codes_size(layout_nrows(&upload->segment->layout), upload->widths[i]);
	upload->reservation.size_bytes = size_bytes;
	return size_bytes <= staging_size() ||
		   error_set(err, "one segment of these columns exceeds gpuq6.staging_size");
}

/*
 * Sends the loader its SLOT once there is staging memory.  The caller, a producer
 * of the query's reply, must then submit the upload, whatever happens.  If NULL
 * is returned, the query has failed and nothing is sent.
 */
Upload *
upload_begin(Query *query, const LoadTask *task, const PieceHeader *piece,
			 const PieceColumn *columns, Peer *peer, size_t preferred_offset_bytes)
{
	size_t	columns_bytes = query->cache.columns.count * sizeof(PieceColumn);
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

	task_add_producer(&query->reply);
	task_init(&upload->finish, run_finish);
	task_init(&upload->copy, run_copy);
	task_add_producer(&upload->copy);
	task_init(&upload->reservation.granted, run_grant);
	upload->reservation.offset_bytes = preferred_offset_bytes;
	staging_reserve(&upload->reservation);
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
