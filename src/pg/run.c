/*
 * run.c
 *	  One query's exchange with the engine.
 */
#include "postgres.h"

#include "common/relpath.h"
#include "pgstat.h"
#include "utils/rel.h"

#include "common/clock.h"
#include "pg/columns.h"
#include "pg/compat.h"
#include "pg/cost.h"
#include "pg/parallel.h"
#include "pg/result.h"
#include "pg/run.h"
#include "pg/visibility.h"

/* The tables and their columns, as loaders need them. */
static LoadSpec *
describe_tables(const Run *run)
{
	const Program *program = run->program;
	List		  *tables = program->source->tables;
	int			   ncolumns = program->plan.counts.ncolumns;
	LoadSpec	  *spec = palloc0(gpuq6_load_spec_size(list_length(tables), ncolumns));
	ColumnKey	  *key = spec->columns;
	ListCell	  *cell;

	spec->engine = run->engine;
	spec->ntables = list_length(tables);
	spec->ncolumns = ncolumns;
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

static ColumnProfile
column_profile(const Program *program, int number)
{
	const SourceColumn *column = program->columns[number];
	ColumnProfile		profile = {column->key.scale, 0, column->nvalues,
								   column->dictionary_id};

	for (int i = 0; i < program->plan.counts.narrays; i++)
	{
		if (program->array_contents[i].indexed_by == number)
			profile.max_values =
				Max(profile.max_values, program->array_contents[i].max_values);
	}
	return profile;
}

static void
write_table(Run *run, Relation rel, const ColumnKey *columns, WireWriter *out)
{
	TableRequest request = {.table = gpuq6_table_key(rel)};
	VisibleRun	*runs = gpuq6_survey_table(rel, &request.npages, &request.nruns);

	run->npages += request.npages;
	strlcpy(request.path, relation_file_path(rel), sizeof(request.path));
	wire_put(out, &request, 1);
	wire_put(out, columns, run->program->plan.counts.ncolumns);
	wire_put(out, runs, request.nruns);
	pfree(runs);
}

static void
write_query(Run *run, const LoadSpec *spec)
{
	const Program *program = run->program;
	QueryRequest   request = run->request;
	WireWriter	  *out = gpuq6_request(MSG_QUERY);

	request.nsets = program->nsets;
	request.ntables = spec->ntables;
	request.max_groups = program->max_groups;
	request.flags |= program->keeps_ties ? QUERY_KEEPS_TIES : 0;
	wire_put(out, &request, 1);
	ir_write(&program->plan, out);
	wire_put(out, program->args, program->plan.counts.nargs);
	wire_put(out, program->sets, program->nsets);
	write_arrays(program, out);
	for (int i = 0; i < spec->ncolumns; i++)
	{
		ColumnProfile profile = column_profile(program, i);

		wire_put(out, &profile, 1);
	}

	run->npages = 0;
	for (int i = 0; i < spec->ntables; i++)
		write_table(run, list_nth(program->source->tables, i),
					&spec->columns[(size_t) i * spec->ncolumns], out);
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

static Strings
copy_strings(const Strings *strings)
{
	size_t offsets_bytes = (strings->count + (size_t) 1) * sizeof(uint64_t);

	return (Strings){
		strings->count, memcpy(palloc(offsets_bytes), strings->offsets, offsets_bytes),
		memcpy(palloc(strings_size(strings)), strings->bytes, strings_size(strings))};
}

static bool
adopt_profile(SourceColumn *column, WireReader *in)
{
	const ColumnProfile *profile = wire_take(in, ColumnProfile, 1);
	Strings				 values;

	if (profile == NULL || !strings_read(in, &values))
		return false;
	if (column->key.encoding == ENCODE_FREE_DECIMAL &&
		profile->scale > column->key.scale && profile->scale <= MAX_FREE_SCALE)
		column->key.scale = profile->scale;
	if (profile->max_values > 0)
	{
		column->dictionary_id = profile->dictionary_id;
		column->nvalues = profile->nvalues;
		column->max_values = profile->max_values;
		column->values = copy_strings(&values);
	}
	return true;
}

static const char *
describe_faults(uint32 faults)
{
	if (faults & FAULT_UNFIT)
		return "a stored value is NaN, infinite, or too long";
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
	const Program	  *program = run->program;
	const QueryResult *received = wire_take(&reply->body, QueryResult, 1);
	QueryResult		   result;

	if (reply->type != MSG_RESULT || received == NULL ||
		received->outcome > QUERY_FAILED)
		return gpuq6_bad_reply(err);
	result = *received;
	for (int i = 0;
		 result.outcome == QUERY_OUTDATED && i < program->plan.counts.ncolumns; i++)
	{
		if (!adopt_profile(program->columns[i], &reply->body))
			return gpuq6_bad_reply(err);
	}
	if (result.outcome == QUERY_ANSWERED && ir_scans(&program->plan) &&
		!gpuq6_store_result(program, &result.stats, reply, run->desc, run->store, err))
		return false;

	run->result = result;
	run->result.error.message[ERROR_MESSAGE_SIZE - 1] = '\0';
	if (result.outcome == QUERY_FAULTED)
		error_format(&run->result.error, "%s", describe_faults(result.faults));
	if (result.outcome == QUERY_OUTDATED)
		error_format(&run->result.error, "the columns keep changing");
	return true;
}

/* False if the connection is no longer in order. */
static bool
exchange(Run *run, LoadSpec *spec, Error *err)
{
	const Offer *offer;
	Reply		 reply;

	write_query(run, spec);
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

	/* Mere loading takes only all-visible pages, so any snapshot will do. */
	if (refusal != NULL && ir_scans(&run->program->plan))
		error_format(err, "%s", refusal);
	else
		gpuq6_exchange_end(gpuq6_exchange_begin(&run->engine, err) &&
						   exchange(run, spec, err));
	gpuq6_trim_buffers();

	foreach(cell, run->program->source->tables)
	{
		if (run->result.outcome == QUERY_ANSWERED)
			pgstat_count_heap_scan((Relation) lfirst(cell));
	}
	return run->result.outcome;
}
