/*
 * loader.c
 *	  Reading pages for the engine, in the leader or in a parallel worker.
 *
 * A loader takes one task at a time.  It decodes the pages into
 * private vectors, and only then asks for staging memory, which it therefore
 * never holds while it waits for a disk or a lock.
 */
#include "postgres.h"

#include "access/table.h"
#include "pgstat.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/columns.h"
#include "pg/compat.h"
#include "pg/decode.h"
#include "pg/loader.h"
#include "pg/pages.h"

#define PROGRESS_INTERVAL_MS 2000

/* The rows of some of a task's pages. */
typedef struct Draft
{
	PieceHeader header;
	uint32		nrows;
	Vector	   *vectors;
} Draft;

typedef struct Loader
{
	const LoadSpec *spec;
	Snapshot		snapshot;
	PageReader		reader; /* has the table in hand open, if any */
	uint32			table;
	Decoder		   *decoder;
	MemoryContext	decoder_memory;
	char		   *staging;
	size_t			staging_bytes;
	LoadTask		task;
	Draft			drafts[2]; /* by whether the pages may be kept */
	Error		   *err;
} Loader;

/* Yields InvalidBuffer past the last page. */
static Buffer
pin_page(Loader *loader, int page)
{
	if (page >= SEGMENT_PAGES)
		return InvalidBuffer;
	return gpuq6_pin_page(&loader->reader, loader->task.blocks.of[page]);
}

static bool
receive_task(Loader *loader)
{
	Reply			reply;
	const LoadTask *task =
		gpuq6_call_for(MSG_TASK, sizeof(LoadTask), &reply, loader->err);

	if (task != NULL)
		loader->task = *task;
	return task != NULL;
}

static void
draft_reset(Draft *draft, bool keep, int ncolumns)
{
	memset(&draft->header, 0, sizeof(draft->header));
	draft->header.keep = keep;
	draft->nrows = 0;
	for (int i = 0; i < ncolumns; i++)
		gpuq6_vector_reset(&draft->vectors[i]);
}

static void
decode_page(Loader *loader, int page, Buffer buffer, Buffer next)
{
	const LoadTask *task = &loader->task;
	PageRows		rows;
	Draft		   *draft;

	gpuq6_read_page(loader->reader.rel, loader->snapshot, buffer,
					pageset_has(&task->wanted, page), &rows);
	draft = &loader->drafts[rows.may_be_kept];

	for (int i = 0; i < loader->spec->ncolumns; i++)
		gpuq6_vector_reserve(&draft->vectors[i], draft->nrows + rows.count);
	gpuq6_decode_page(loader->decoder, &rows, draft->vectors, draft->nrows,
					  BufferIsValid(next) ? BufferGetPage(next) : NULL);

	pageset_add(&draft->header.pages, page);
	draft->header.writers.of[page] = rows.newest_writer;
	draft->header.layout.first_row[page + 1] = rows.count; /* summed up later */
	draft->nrows += rows.count;
	if (pgstat_should_count_relation(loader->reader.rel))
		loader->reader.rel->pgstat_info->TUPLES_RETURNED += rows.count;
}

/* Stays one page ahead, so that the decoder can prefetch it. */
static void
decode_pages(Loader *loader)
{
	const PageSet *pages = &loader->task.pages;
	Buffer		   next = pin_page(loader, pageset_next(pages, 0));

	PAGESET_FOREACH(page, pages)
	{
		Buffer buffer = next;

		next = pin_page(loader, pageset_next(pages, page + 1));
		decode_page(loader, page, buffer, next);
		ReleaseBuffer(buffer);
	}
}

static bool
slot_is_valid(const Loader *loader, const Draft *draft, const Slot *slot,
			  const uint8 *widths)
{
	uint64 end_bytes = slot->offset_bytes;

	if (widths == NULL || end_bytes > loader->staging_bytes)
		return false;
	for (int i = 0; i < loader->spec->ncolumns; i++)
	{
		if (widths[i] < summary_width(&draft->vectors[i].piece.summary) ||
			widths[i] > sizeof(int128_t) || (widths[i] & (widths[i] - 1)) != 0)
			return false;
		end_bytes += codes_size(draft->nrows, widths[i]);
	}
	return end_bytes <= loader->staging_bytes;
}

/* If the query has ended the numbers stay, since no slot will be granted. */
static bool
encode_column(Loader *loader, Draft *draft, uint64 column)
{
	Vector		 *vector = &draft->vectors[column];
	Strings		  values = string_set_strings(&vector->dictionary->set);
	WireWriter	 *out = gpuq6_request(MSG_ENCODE);
	const uint32 *codes;
	Reply		  reply;

	if (values.count == 0)
		return true;
	wire_put(out, &column, 1);
	strings_write(&values, out);
	if (gpuq6_call_for(MSG_CODES, 0, &reply, loader->err) == NULL)
		return false;
	codes = wire_take(&reply.body, uint32, values.count);
	if (codes != NULL)
		gpuq6_vector_recode(vector, draft->nrows, codes);
	return true;
}

static bool
deliver(Loader *loader, Draft *draft)
{
	int			 ncolumns = loader->spec->ncolumns;
	WireWriter	*out;
	const Slot	*slot;
	const uint8 *widths;
	char		*codes;
	Reply		 reply;

	if (pageset_is_empty(&draft->header.pages))
		return true;
	for (int i = 0; i < ncolumns; i++)
	{
		if (draft->vectors[i].dictionary != NULL && !encode_column(loader, draft, i))
			return false;
	}

	out = gpuq6_request(MSG_RESERVE);
	layout_sum_up(&draft->header.layout);
	wire_put(out, &draft->header, 1);
	for (int i = 0; i < ncolumns; i++)
		wire_put(out, &draft->vectors[i].piece, 1);

	slot = gpuq6_call_for(MSG_SLOT, sizeof(Slot), &reply, loader->err);
	if (slot == NULL || !slot->granted)
		return slot != NULL;
	widths = wire_take(&reply.body, uint8, ncolumns);
	if (!slot_is_valid(loader, draft, slot, widths))
		return gpuq6_bad_reply(loader->err);

	codes = loader->staging + slot->offset_bytes;
	for (int i = 0; i < ncolumns; i++)
	{
		gpuq6_vector_pack(&draft->vectors[i], draft->nrows, widths[i], codes);
		codes += codes_size(draft->nrows, widths[i]);
	}
	gpuq6_request(MSG_SUBMIT);
	return gpuq6_send(loader->err);
}

static void
close_table(Loader *loader)
{
	if (loader->reader.rel != NULL)
		table_close(loader->reader.rel, NoLock);
}

static void
open_table(Loader *loader, uint32 table)
{
	const LoadSpec *spec = loader->spec;
	MemoryContext	outer;

	if (loader->reader.rel != NULL && loader->table == table)
		return;
	close_table(loader);
	loader->table = table;
	loader->reader.rel =
		table_open(gpuq6_load_spec_relids(spec)[table], AccessShareLock);

	MemoryContextReset(loader->decoder_memory);
	outer = MemoryContextSwitchTo(loader->decoder_memory);
	loader->decoder = gpuq6_decoder_create(
		RelationGetDescr(loader->reader.rel),
		&spec->columns[(size_t) table * spec->ncolumns], spec->ncolumns,
		stringToNode(gpuq6_load_spec_derivations(spec)));
	MemoryContextSwitchTo(outer);
}

static bool
perform_task(Loader *loader)
{
	if (loader->task.table >= (uint32) loader->spec->ntables)
		return gpuq6_bad_reply(loader->err);
	open_table(loader, loader->task.table);

	draft_reset(&loader->drafts[false], false, loader->spec->ncolumns);
	draft_reset(&loader->drafts[true], true, loader->spec->ncolumns);
	decode_pages(loader);
	return deliver(loader, &loader->drafts[true]) &&
		   deliver(loader, &loader->drafts[false]);
}

static void
report_progress(const Loader *loader, TimestampTz *last_report)
{
	TimestampTz now = GetCurrentTimestamp();

	if (!TimestampDifferenceExceeds(*last_report, now, PROGRESS_INTERVAL_MS))
		return;
	*last_report = now;
	ereport(NOTICE,
			(errmsg("loading \"%s\": %d%% done",
					RelationGetRelationName(loader->reader.rel),
					(int) (100 * loader->task.ordinal / loader->spec->offer.ntasks))));
}

static bool
perform_tasks(Loader *loader, bool show_progress)
{
	NextRequest request = {.query_id = loader->spec->offer.query_id};
	TimestampTz last_report = GetCurrentTimestamp();

	for (;;)
	{
		wire_put(gpuq6_request(MSG_NEXT), &request, 1);
		if (!receive_task(loader))
			return false;
		if (pageset_is_empty(&loader->task.pages))
			return true;
		if (!perform_task(loader))
			return false;
		if (show_progress)
			report_progress(loader, &last_report);
	}
}

/* Does tasks of an offered query until none is left.  An exchange must be open. */
bool
gpuq6_load(const LoadSpec *spec, Snapshot snapshot, bool show_progress, Error *err)
{
	MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "gpuq6 loader",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Loader		 *loader = palloc0(sizeof(Loader));
	bool		  ok;

	loader->spec = spec;
	loader->snapshot = snapshot;
	loader->err = err;
	loader->decoder_memory =
		AllocSetContextCreate(context, "gpuq6 decoder", ALLOCSET_DEFAULT_SIZES);
	loader->reader = gpuq6_page_reader(spec->offer.pages_to_read);
	for (size_t draft = 0; draft < lengthof(loader->drafts); draft++)
	{
		loader->drafts[draft].vectors = palloc(spec->ncolumns * sizeof(Vector));
		for (int i = 0; i < spec->ncolumns; i++)
			gpuq6_vector_init(&loader->drafts[draft].vectors[i],
							  spec->columns[i].encoding == ENCODE_DICTIONARY);
	}

	ok = gpuq6_map_staging(&loader->staging, &loader->staging_bytes, err) &&
		 perform_tasks(loader, show_progress);

	close_table(loader);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
	return ok;
}
