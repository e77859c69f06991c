/*
 * ask.c
 *	  Having the engine answer one scan of a GpuAggScan.
 *
 * Each relation is a query of its own, run after those of its sides.  If one of them
 * comes back outdated, the next round builds all programs anew.  If one is crowded out,
 * the next round waits its turn for the memory.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteManip.h"
#include "utils/acl.h"
#include "utils/rel.h"

#include "common/clock.h"
#include "pg/arguments.h"
#include "pg/compat.h"
#include "pg/connection.h"
#include "pg/history.h"
#include "pg/lower/expansion.h"
#include "pg/lower/lookup_cache.h"
#include "pg/lower/query.h"
#include "pg/partitions.h"
#include "pg/recall.h"
#include "pg/regroup.h"
#include "pg/scan.h"
#include "pg/visibility.h"
#include "pg/warm.h"

#define MIN_LOOKUPS_US 1e3
#define MIN_FORCED_LOOKUPS_US 3e6

/* What made the stock plan slower than its estimate, such as a disk, may slow a load. */
#define RECORDED_SHARE 0.5

typedef struct Asking
{
	ScanNode  *node;
	EngineInfo engine;
	View	   view;
	bool	   by_cost;
	Expansion  expansion;
	bool	   has_waited;
	double	   waited_ms;
	uint64	   start_ns; /* of the round */
	Run		   run;		 /* the last */

	/* For the engine's groups. */
	TupleDesc desc;
	Rows	 *rows;
} Asking;

/* With the time that the stock plan is now expected to take. */
static Estimate
current_estimate(const Asking *asking, const Program *program)
{
	Estimate estimate = program->rel->estimate;
	double	 recorded_us = gpuq6_recorded_stock_us(asking->node->history_key);

	/* Loading one side after another must not add up to many times the stock plan. */
	if (list_length(asking->node->rels) > 1)
	{
		estimate.stock_us = Max(estimate.stock_us, recorded_us);
		estimate.stock_us -=
			Min((double) (clock_ns() - asking->start_ns) / 1000, estimate.stock_us / 2);
	}
	else
		estimate.stock_us = Max(estimate.stock_us, recorded_us * RECORDED_SHARE);
	return estimate;
}

static uint32
patience_flags(const Asking *asking, const Program *program)
{
	Estimate estimate;

	if (!asking->by_cost)
		return 0;
	estimate = current_estimate(asking, program);
	return QUERY_IMPATIENT |
		   (gpuq6_is_hurried(&estimate, asking->engine.cpu_threads) ? QUERY_HURRIED
																	: 0);
}

/* A hashed subplan would miss a change of parameters that the stock plan saw. */
static void
ask_again_later(ScanNode *node)
{
	node->asks_engine = node->css.ss.ps.subPlan == NIL;
}

static bool
accept_offer(const Run *run, const Offer *offer, Error *reason)
{
	const Asking *asking = run->accept_context;
	Estimate	  estimate = current_estimate(asking, run->program);
	Offer		  weighed = *offer;
	Choice		  choice;

	if (!offer->compiled && offer->pages_to_keep == 0)
	{
		uint32 nrepeats = gpuq6_count_repeat(run->program);

		weighed.demand = Max(nrepeats, offer->demand);
	}
	choice = gpuq6_choose(&estimate, (double) run->npages, &weighed,
						  run->engine.cpu_threads);
	if (choice == CHOOSE_ENGINE)
		return true;

	ask_again_later(asking->node);
	if (choice == CHOOSE_STOCK_AND_WARM)
		gpuq6_warm_later(run->program);
	return error_set(reason, "the normal executor is quicker than %s",
					 offer->compiled || offer->pages_to_keep > 0
						 ? "loading the pages"
						 : "compiling the kernel");
}

/* What an outdated round has loaded is work done, but what it found resident is not. */
static void
count_run(ScanNode *node, const Run *run, Expansion expansion)
{
	const Program *program = run->program;
	RelReport	  *report = &node->reports[program->rel->varno];
	QueryStats	   stats = run->result.stats;

	if (run->result.outcome == QUERY_OUTDATED || run->result.outcome == QUERY_CROWDED)
		stats.pages_resident = stats.pages_on_host = stats.segments_skipped = 0;
	stats_add(&node->stats, &stats);
	node->decode_ms += run->decode_ms;
	node->nworkers = Max(node->nworkers, run->nworkers);

	report->ntables = Max(report->ntables, list_length(program->source->tables));
	report->has_side =
		program->consumer != NULL && run->result.outcome == QUERY_ANSWERED;
	report->kernel_ns += stats.kernel_ns;
	report->side = program->side;
	report->expansion = expansion;
}

static uint64
expected_count(double estimate)
{
	return (uint64) Min(estimate, PG_UINT32_MAX);
}

/* Runs the program after those of its sides, as far as they are answered. */
static QueryOutcome
run_programs(Asking *asking, Program *program)
{
	ScanNode	   *node = asking->node;
	const Estimate *estimate = &program->rel->estimate;
	Run			   *run = &asking->run;
	Expansion		expansion;

	for (int i = 0; i < program->plan.counts.nsides; i++)
	{
		if (program->sides[i] != NULL &&
			run_programs(asking, program->sides[i]) != QUERY_ANSWERED)
			return run->result.outcome;
	}
	expansion =
		gpuq6_plan_joins(program, asking->expansion, asking->engine.cpu_threads == 0);

	*run =
		(Run){.engine = asking->engine,
			  .program = program,
			  .snapshot = node->css.ss.ps.state->es_snapshot,
			  .view = asking->view,
			  .request = {.flags = patience_flags(asking, program),
						  .passing_share = estimate->passing_share,
						  .expected_groups = expected_count(estimate->planned_groups),
						  .expected_distinct = expected_count(estimate->ndistinct),
						  .expected_partial = expected_count(program->npartial_groups),
						  .expected_rows = expected_count(program->reads_outputs
															  ? estimate->nreturned
															  : estimate->nrows)},
			  .desc = asking->desc,
			  .rows = asking->rows,
			  .accept = asking->by_cost ? accept_offer : NULL,
			  .accept_context = asking};
	gpuq6_run(run);
	count_run(node, run, expansion);

	/* Summing before expanding faults more readily than the query itself would. */
	if (run->result.outcome == QUERY_FAULTED && expansion == EXPANSION_SUM_FIRST)
	{
		asking->expansion = EXPANSION_BALANCED;
		return run->result.outcome = QUERY_OUTDATED;
	}
	return run->result.outcome;
}

/* How long the backend may spend on the values of dictionaries. */
static double
lookups_us(const Asking *asking)
{
	return Max(asking->node->offload->rel->estimate.stock_us / 2,
			   asking->by_cost ? MIN_LOOKUPS_US : MIN_FORCED_LOOKUPS_US);
}

/* A refusal must not be due to a dictionary that is no longer the engine's. */
static bool
lower_round(Program *program, const Offload *offload, int round)
{
	if (gpuq6_lower_query(program, offload) || round > 0 ||
		!gpuq6_forget_dictionaries())
		return program->refusal == NULL;
	for (Program **each = &program->peers[1]; *each != NULL; each++)
		(*each)->source->columns = NIL;
	return gpuq6_lower_query(program, offload);
}

/* A choice by cost waits no longer in all than the stock plan would take. */
static long
patience_ms(const Asking *asking)
{
	const ScanNode *node = asking->node;
	double			stock_us = Max(node->offload->rel->estimate.stock_us,
								   gpuq6_recorded_stock_us(node->history_key));

	return asking->by_cost ? (long) Min(stock_us / 1000 - asking->waited_ms, INT_MAX)
						   : INT_MAX;
}

/* The engine drops the sides meanwhile. */
static QueryOutcome
await_memory(Asking *asking, Program *program)
{
	uint64 start_ns = clock_ns();
	bool   is_admitted;

	for (Program **each = &program->peers[1]; *each != NULL; each++)
		(*each)->sent = NULL;
	asking->has_waited = true;
	is_admitted = gpuq6_await_memory(&asking->engine, patience_ms(asking),
									 &asking->run.result.error);
	asking->waited_ms += (double) (clock_ns() - start_ns) / 1e6;
	return is_admitted ? QUERY_OUTDATED : QUERY_FAILED;
}

/* Returns the reason if the engine gave no answer, else NULL. */
static const char *
run_rounds(Asking *asking, Program *program)
{
	ScanNode	*node = asking->node;
	int			 nrounds = MAX_ROUNDS + 2 * list_length(node->rels);
	QueryOutcome outcome = QUERY_OUTDATED;

	program->max_values =
		(uint32) Min(program->max_values, lookups_us(asking) / LOOKUP_VALUE_US);
	for (int round = 0; outcome == QUERY_OUTDATED && round < nrounds; round++)
	{
		asking->start_ns = clock_ns();
		program->deadline_ns = asking->start_ns + (uint64) (1000 * lookups_us(asking));
		if (!lower_round(program, node->offload, round))
			break;
		if (round == 0 && asking->by_cost)
			node->history_key = gpuq6_history_key(program);
		if (round == 0 && asking->by_cost && gpuq6_history_skips(node->history_key))
			return "the engine could not answer this query recently";
		outcome = run_programs(asking, program);
		if (outcome == QUERY_CROWDED)
			outcome = await_memory(asking, program);
	}

	if (outcome == QUERY_UNCOMPILED)
		ask_again_later(node);
	else if (node->history_key != 0 && outcome != QUERY_FAILED)
		gpuq6_record_outcome(node->history_key, outcome == QUERY_ANSWERED);
	if (program->refusal != NULL)
		return program->refusal;
	return outcome == QUERY_ANSWERED ? NULL : pstrdup(asking->run.result.error.message);
}

static bool
holds_memory(const Asking *asking)
{
	return asking->has_waited || list_length(asking->node->rels) > 1;
}

/* Sides and reservations would otherwise outlast the query. */
static const char *
run_and_release(Asking *asking, Program *program)
{
	const char *reason;

	PG_TRY();
	{
		reason = run_rounds(asking, program);
	}
	PG_CATCH();
	{
		if (holds_memory(asking))
			gpuq6_exchange_end(false);
		PG_RE_THROW();
	}
	PG_END_TRY();
	if (holds_memory(asking))
		gpuq6_abandon();
	asking->node->wait_ms += asking->waited_ms;
	return reason;
}

static const char *
run_and_regroup(Asking *asking, Program *program)
{
	ScanNode   *node = asking->node;
	const char *reason;
	Error		err;

	asking->desc = gpuq6_unmerged_desc(node->offload->keys);
	asking->rows = gpuq6_rows_create(asking->desc);
	reason = run_and_release(asking, program);
	if (reason == NULL && !gpuq6_regroup(node, program, asking->rows, &err))
		reason = pstrdup(err.message);
	gpuq6_rows_free(asking->rows);
	return reason;
}

static bool
is_forbidden(Oid function, void *context)
{
	if (function_aclcheck(function) != ACLCHECK_OK)
		return true;
	InvokeFunctionExecuteHook(function);
	return false;
}

/* The kernel stands in for these functions, so the role must be allowed them. */
static bool
calls_forbidden(Node *node, void *context)
{
	return node != NULL && (check_functions_in_node(node, is_forbidden, context) ||
							expression_tree_walker(node, calls_forbidden, context));
}

/* The planner has already pruned by constants. */
static List *
tables_to_read(const ScanNode *node, const OffloadRel *rel, NullableDatum *values)
{
	const Source *source = &node->sources[rel->varno];
	ListCell	 *cell;

	if (list_length(source->tables) <= 1 ||
		source->rel->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		return source->tables;
	foreach(cell, node->arguments)
	{
		Node *quals;

		if (IsA(((ExprState *) lfirst(cell))->expr, Const))
			continue;
		quals = gpuq6_insert_arguments((Node *) copyObject(rel->quals), values);
		ChangeVarNodes(quals, rel->varno, 1, 0);
		return gpuq6_prune_tables(source->rel, source->tables, (List *) quals);
	}
	return source->tables;
}

/* Returns them by varno, or NULL if a stream is too large. */
static Source *
prepare_sources(const ScanNode *node, NullableDatum *values)
{
	Source	 *sources = palloc0((list_length(node->rels) + 1) * sizeof(Source));
	ListCell *cell;

	foreach(cell, node->rels)
	{
		const OffloadRel *rel = lfirst(cell);
		Source			 *source = &sources[rel->varno];

		source->rel = node->sources[rel->varno].rel;
		source->recalls = true;
		source->tables = tables_to_read(node, rel, values);
		if (rel->kind == REL_STREAM &&
			!gpuq6_read_stream(list_nth(node->css.custom_ps, rel->stream - 1), source))
			return NULL;
	}
	return sources;
}

/* The ids of dictionaries mean nothing to another engine. */
static void
expect_engine(uint64 nonce)
{
	static uint64 last_nonce;

	if (nonce == last_nonce)
		return;
	gpuq6_forget_dictionaries();
	gpuq6_forget_lookups();
	last_nonce = nonce;
}

/* Fills node->rows with the keys and aggregates, or returns the reason why not. */
const char *
gpuq6_ask_engine(ScanNode *node)
{
	NullableDatum *values =
		palloc(list_length(node->arguments) * sizeof(NullableDatum));
	Asking asking = {
		.node = node, .by_cost = gpuq6_mode < MODE_FORCE, .expansion = gpuq6_expansion};
	Source	*sources;
	Program *program;
	Error	 err;

	if (calls_forbidden((Node *) gpuq6_offload_exprs(node->offload), NULL))
		return "the role may not execute one of the functions";
	if (!gpuq6_evaluate_arguments(node->arguments, node->css.ss.ps.ps_ExprContext,
								  values, &err))
		return pstrdup(err.message);
	sources = prepare_sources(node, values);
	if (sources == NULL)
		return "a side of the join that PostgreSQL runs is too large";

	asking.engine = gpuq6_engine_info(!asking.by_cost);
	asking.view = gpuq6_take_view(node->css.ss.ps.state->es_snapshot);
	expect_engine(asking.engine.nonce);
	program = gpuq6_program_for(node->offload, sources, values);
	if (program->regroups)
		return run_and_regroup(&asking, program);
	asking.desc = node->css.ss.ss_ScanTupleSlot->tts_tupleDescriptor;
	asking.rows = node->rows;
	return run_and_release(&asking, program);
}
