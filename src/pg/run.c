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
#include "pg/run.h"
#include "pg/visibility.h"

static void
write_query(Run *run)
{
	QueryRequest request = {.table = gpuq6_table_key(run->rel), .flags = run->flags};
	VisibleRun	*runs = gpuq6_survey_table(run->rel, &request.npages, &request.nruns);
	WireWriter	*out = gpuq6_request(MSG_QUERY);

	run->npages = request.npages;
	strlcpy(request.path, relation_file_path(run->rel), sizeof(request.path));
	wire_put(out, &request, 1);
	ir_write(run->plan, out);
	wire_put(out, run->args, run->plan->counts.nargs);
	wire_put(out, run->columns, run->plan->counts.ncolumns);
	wire_put(out, runs, request.nruns);
	pfree(runs);
}

static bool
load(Run *run, const Offer *offer, Error *err)
{
	LoadSpec spec = {.engine = run->engine,
					 .offer = *offer,
					 .relid = RelationGetRelid(run->rel),
					 .ncolumns = run->plan->counts.ncolumns};
	uint64	 start_ns = clock_ns();
	bool	 ok;

	if (offer->ntasks == 0)
		return true;
	memcpy(spec.columns, run->columns, spec.ncolumns * sizeof(ColumnKey));
	run->nworkers = gpuq6_plan_loaders(run->rel, offer);
	if (run->nworkers > 0)
		ok = gpuq6_load_in_parallel(&spec, run->rel, run->snapshot, run->show_progress,
									&run->nworkers, err);
	else
		ok = gpuq6_load(&spec, run->rel, run->snapshot, run->show_progress, err);
	run->decode_ms = (double) (clock_ns() - start_ns) / 1e6;
	return ok;
}

/* Each round must raise a scale, and there are few to choose from. */
static bool
adopt_scales(Run *run, const int32 *scales)
{
	bool raised = false;

	for (int i = 0; scales != NULL && i < run->plan->counts.ncolumns; i++)
	{
		if (run->columns[i].encoding == ENCODE_FREE_DECIMAL &&
			scales[i] > run->columns[i].scale && scales[i] <= MAX_FREE_SCALE)
		{
			run->columns[i].scale = scales[i];
			raised = true;
		}
	}
	return raised;
}

static const char *
describe_faults(uint32 faults)
{
	if (faults & FAULT_UNFIT)
		return "a numeric value is NaN, infinite, or has too many digits";
	if (faults & FAULT_RANGE)
		return "a computed value is out of range";
	return "a floating-point value is too large or too small";
}

static bool
read_result(Run *run, Reply *reply, Error *err)
{
	const QueryResult *result = wire_take(&reply->body, QueryResult, 1);
	int				   ncells = run->plan->counts.naccumulators;
	const Cell		  *cells;

	if (reply->type != MSG_RESULT || result == NULL || result->outcome > QUERY_FAILED)
		return gpuq6_bad_reply(err);
	if (result->outcome == QUERY_RESCALE &&
		!adopt_scales(run, wire_take(&reply->body, int32, run->plan->counts.ncolumns)))
		return gpuq6_bad_reply(err);
	if (result->outcome == QUERY_ANSWERED)
	{
		cells = wire_take(&reply->body, Cell, ncells);
		if (cells == NULL)
			return gpuq6_bad_reply(err);
		run->cells =
			memcpy(palloc(ncells * sizeof(Cell)), cells, ncells * sizeof(Cell));
	}

	run->result = *result;
	run->result.error.message[ERROR_MESSAGE_SIZE - 1] = '\0';
	if (result->outcome == QUERY_FAULTED)
		error_format(&run->result.error, "%s", describe_faults(result->faults));
	return true;
}

/* False if the connection is no longer in order. */
static bool
exchange(Run *run, Error *err)
{
	const Offer *received;
	Offer		 offer;
	Reply		 reply;

	write_query(run);
	if (!gpuq6_call(&reply, err))
		return false;
	if (reply.type != MSG_OFFER)
		return read_result(run, &reply, err);

	received = wire_take(&reply.body, Offer, 1);
	if (received == NULL)
		return gpuq6_bad_reply(err);
	offer = *received;
	if (run->accept != NULL && !run->accept(run, &offer, err))
	{
		gpuq6_request(MSG_ABANDON);
		return gpuq6_send(err);
	}
	if (!load(run, &offer, err))
		return false;
	gpuq6_request(MSG_FINISH);
	return gpuq6_call(&reply, err) && read_result(run, &reply, err);
}

/* After QUERY_RESCALE, the caller adapts its plan to the columns and tries again. */
QueryOutcome
gpuq6_run(Run *run)
{
	Error	   *err = &run->result.error;
	const char *refusal = gpuq6_snapshot_refusal(run->snapshot);

	run->result = (QueryResult){.outcome = QUERY_FAILED};

	/* Mere loading takes only all-visible pages, so any snapshot will do. */
	if (refusal != NULL && ir_scans(run->plan))
		error_format(err, "%s", refusal);
	else
		gpuq6_exchange_end(gpuq6_exchange_begin(&run->engine, err) &&
						   exchange(run, err));

	if (run->result.outcome == QUERY_ANSWERED)
		pgstat_count_heap_scan(run->rel);
	return run->result.outcome;
}
