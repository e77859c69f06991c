/*
 * run.c
 *	  One query's exchange with the engine.
 */
#include "postgres.h"

#include "common/relpath.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "common/clock.h"
#include "pg/columns.h"
#include "pg/compat.h"
#include "pg/cost.h"
#include "pg/derivation.h"
#include "pg/parallel.h"
#include "pg/recall.h"
#include "pg/result.h"
#include "pg/run.h"
#include "pg/seal.h"
#include "pg/visibility.h"

/* The tables and their columns, as loaders need them. */
static LoadSpec *
describe_tables(const Run *run)
{
	const Program *program = run->program;
	List		  *tables = program->source->tables;
	int			   ncolumns = program->plan.counts.ncolumns;
	const char	  *derivations = gpuq6_write_derivations(program);
	Size size_bytes = gpuq6_load_spec_size(list_length(tables), ncolumns, derivations);
	LoadSpec  *spec = palloc0(size_bytes);
	ColumnKey *key = spec->columns;
	ListCell  *cell;

	spec->size_bytes = size_bytes;
	spec->engine = run->engine;
	spec->ntables = list_length(tables);
	spec->ncolumns = ncolumns;
	memcpy(gpuq6_load_spec_derivations(spec), derivations, strlen(derivations) + 1);
	foreach(cell, tables)
	{
		gpuq6_load_spec_relids(spec)[foreach_current_index(cell)] =
			RelationGetRelid((Relation) lfirst(cell));
		for (int i = 0; i < ncolumns; i++)
			*key++ = gpuq6_table_column(program->source, lfirst(cell),
										&program->columns[i]->key);
	}
	return spec;
}

static void
write_arrays(const Program *program, WireWriter *out)
{
	for (int i = 0; i < program->plan.counts.narrays; i++)
	{
		const ProgramArray *array = &program->array_contents[i];
		Strings				strings;

		if (array->elements != NULL)
		{
			wire_put(out, &array->header, 1);
			wire_put_bytes(out, array->elements,
						   (array->header.count + (size_t) 1) * array->header.width);
		}
		else if (array->strings != NULL)
		{
			strings = string_set_strings(array->strings);
			strings_write(&strings, out);
		}
	}
}

/* Claims to know no more of a dictionary than all the arrays for it do. */
static ColumnProfile
column_profile(const Program *program, int number)
{
	ColumnProfile profile = {
		.scale = number < IR_FIELD_COLUMN(0) ? program->columns[number]->key.scale : 0};

	for (int i = 0; i < program->plan.counts.narrays; i++)
	{
		const ProgramArray *array = &program->array_contents[i];

		if (array->indexed_by != number || array->max_values == 0)
			continue;
		if (profile.max_values == 0)
		{
			profile.dictionary_id = array->dictionary_id;
			profile.nvalues = array->nvalues;
		}
		else if (profile.dictionary_id != array->dictionary_id)
			profile.dictionary_id = profile.nvalues = 0;
		profile.nvalues = Min(profile.nvalues, array->nvalues);
		profile.max_values = Max(profile.max_values, array->max_values);
	}
	return profile;
}

static void
write_table(Run *run, Relation rel, const ColumnKey *columns, WireWriter *out)
{
	TableRequest request = {.table = gpuq6_table_key(rel)};

	request.npages = RelationGetNumberOfBlocks(rel);
	if (gpuq6_table_is_keepable(rel))
		request.seal = gpuq6_seal_table(rel, &request.npages);
	run->npages += request.npages;
	strlcpy(request.path, relation_file_path(rel), sizeof(request.path));
	wire_put(out, &request, 1);
	wire_put(out, columns, run->program->plan.counts.ncolumns);
}

static uint32
side_place(const Program *side)
{
	return side != NULL ? side->rel->varno - 1 : PLACE_STREAMED;
}

/* All of a query but its tables. */
static WireWriter *
write_program(const Run *run)
{
	const Program  *program = run->program;
	const IrCounts *counts = &program->plan.counts;
	QueryRequest	request = run->request;
	WireWriter	   *out = gpuq6_request(MSG_QUERY);
	uint32			places[IR_MAX_SIDES];

	request.nsets = program->nsets;
	request.ntables = list_length(program->source->tables);
	request.max_groups = program->max_groups;
	request.place = program->consumer != NULL ? side_place(program) : 0;
	request.nstreamed = program->source->nrows;
	request.flags |= (program->keeps_ties ? QUERY_KEEPS_TIES : 0) |
					 (program->is_indexed ? QUERY_INDEXES_SIDE : 0) |
					 (program->is_set ? QUERY_MAKES_SET : 0);
	for (int i = 0; i < counts->nsides; i++)
		places[i] = side_place(program->sides[i]);

	wire_put(out, &request, 1);
	ir_write(&program->plan, out);
	wire_put(out, program->args, counts->nargs);
	wire_put(out, program->sets, program->nsets);
	wire_put(out, places, counts->nsides);
	write_arrays(program, out);
	for (int i = 0; i < ir_nstored(counts); i++)
	{
		ColumnProfile profile = column_profile(program, ir_stored(counts, i));

		wire_put(out, &profile, 1);
	}
	return out;
}

/*
 * When one program of a join is outdated, all are built anew.  Says whether the engine
 * has the side of this one from an earlier round; if not, takes note for the next.
 */
static bool
has_side(Program *program, const WireWriter *request)
{
	if (program->consumer == NULL || request->failed)
		return false;
	if (program->sent != NULL && program->sent_bytes == request->size_bytes &&
		memcmp(program->sent, request->data, request->size_bytes) == 0)
		return true;
	program->sent =
		memcpy(palloc(request->size_bytes), request->data, request->size_bytes);
	program->sent_bytes = request->size_bytes;
	program->consumer->sent = NULL;
	return false;
}

static bool
load(Run *run, const LoadSpec *spec, Error *err)
{
	uint64 start_ns = clock_ns();
	int	   nworkers = gpuq6_plan_loaders(
		   gpuq6_has_local_table(run->program->source->tables), &spec->offer);
	bool ok;

	if (spec->offer.ntasks == 0)
		return true;
	if (nworkers > 0)
		ok = gpuq6_load_in_parallel(spec, run->snapshot, run->show_progress, &nworkers,
									err);
	else
		ok = gpuq6_load(spec, run->snapshot, run->show_progress, err);
	run->nworkers = Max(run->nworkers, nworkers);
	run->decode_ms += (double) (clock_ns() - start_ns) / 1e6;
	return ok;
}

static bool
adopt_profile(SourceColumn *column, WireReader *in)
{
	const ColumnProfile *profile = wire_take(in, ColumnProfile, 1);
	Strings				 values;

	if (profile == NULL || !strings_read(in, &values))
		return false;
	if (column == NULL)
		return true;
	if (column->key.encoding == ENCODE_FREE_DECIMAL &&
		profile->scale > column->key.scale && profile->scale <= MAX_FREE_SCALE)
		column->key.scale = profile->scale;
	if (profile->max_values > 0)
	{
		column->dictionary_id = profile->dictionary_id;
		column->nvalues = profile->nvalues;
		column->max_values = profile->max_values;
		column->values = gpuq6_copy_strings(&values);
		gpuq6_remember_dictionary(column);
	}
	return true;
}

static const char *
describe_faults(uint32 faults)
{
	if (faults & FAULT_UNFIT)
		return "a stored value is NaN, infinite, or too long";
	if (faults & FAULT_EXPLODES)
		return "a join yields too many rows";
	if (faults & FAULT_DIVIDE)
		return "a divisor is zero";
	if (faults & FAULT_RANGE)
		return "a computed value is out of range";
	if (faults & FAULT_LOOKUP)
		return "a result is NaN or too long, raises an error, or is beyond a time "
			   "zone's years";
	return "a floating-point value is too large or too small";
}

static bool
read_result(Run *run, Reply *reply, Error *err)
{
	Program			  *program = run->program;
	const IrCounts	  *counts = &program->plan.counts;
	const QueryResult *received = wire_take(&reply->body, QueryResult, 1);
	QueryResult		   result;

	if (reply->type != MSG_RESULT || received == NULL ||
		received->outcome > QUERY_FAILED)
		return gpuq6_bad_reply(err);
	result = *received;
	for (int i = 0; result.outcome == QUERY_OUTDATED && i < ir_nstored(counts); i++)
	{
		if (!adopt_profile(program->columns[ir_stored(counts, i)], &reply->body))
			return gpuq6_bad_reply(err);
	}
	if (result.outcome == QUERY_ANSWERED && ir_scans(&program->plan) &&
		!ir_makes_side(&program->plan) &&
		!gpuq6_store_result(program, &result.stats, reply, run->desc, run->rows, err))
		return false;

	run->result = result;
	program->side = result.side;
	run->result.error.message[ERROR_MESSAGE_SIZE - 1] = '\0';
	if (result.outcome == QUERY_FAULTED)
		error_format(&run->result.error, "%s", describe_faults(result.faults));
	if (result.outcome == QUERY_UNCOMPILED)
		error_format(&run->result.error,
					 "the normal executor is quicker than compiling the kernel");
	if (result.outcome == QUERY_OUTDATED)
		error_format(&run->result.error, "the columns keep changing");
	return true;
}

/* False if the connection is no longer in order. */
static bool
exchange(Run *run, LoadSpec *spec, Error *err)
{
	const Offer *offer;
	WireWriter	*out = write_program(run);
	Reply		 reply;

	run->is_repeat = has_side(run->program, out);
	if (run->is_repeat)
	{
		run->result.outcome = QUERY_ANSWERED;
		return true;
	}
	run->npages = 0;
	wire_put(out, &run->view, 1);
	for (int i = 0; i < spec->ntables; i++)
		write_table(run, list_nth(run->program->source->tables, i),
					&spec->columns[(size_t) i * spec->ncolumns], out);
	if (!gpuq6_call(&reply, err))
		return false;
	if (reply.type != MSG_OFFER)
		return read_result(run, &reply, err);

	offer = wire_take(&reply.body, Offer, 1);
	if (offer == NULL)
		return gpuq6_bad_reply(err);
	spec->offer = *offer;
	if (run->accept != NULL && !run->accept(run, &spec->offer, err))
	{
		gpuq6_request(MSG_ABANDON);
		return gpuq6_send(err);
	}
	if (!load(run, spec, err))
		return false;
	gpuq6_request(MSG_FINISH);
	return gpuq6_call(&reply, err) && read_result(run, &reply, err);
}

/* After QUERY_OUTDATED, the caller builds its program anew and tries again. */
QueryOutcome
gpuq6_run(Run *run)
{
	Error	   *err = &run->result.error;
	const char *refusal = gpuq6_snapshot_refusal(run->snapshot);
	LoadSpec   *spec = describe_tables(run);
	ListCell   *cell;

	run->result = (QueryResult){.outcome = QUERY_FAILED};

	/* Mere loading shows nobody a row. */
	if (refusal != NULL && ir_scans(&run->program->plan))
		error_format(err, "%s", refusal);
	else
		gpuq6_exchange_end(gpuq6_exchange_begin(&run->engine, err) &&
						   exchange(run, spec, err));
	gpuq6_trim_buffers();
	if (run->result.outcome != QUERY_ANSWERED)
		run->program->sent = NULL;

	foreach(cell, run->program->source->tables)
	{
		if (run->result.outcome == QUERY_ANSWERED && !run->is_repeat)
			pgstat_count_heap_scan((Relation) lfirst(cell));
	}
	return run->result.outcome;
}
