/*
 * explain.c
 *	  What EXPLAIN shows of a GpuAggScan.
 */
#include "postgres.h"

#include "commands/explain.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "pg/compat.h"
#include "pg/scan.h"

static void
explain_expressions(ScanNode *node, List *ancestors, ExplainState *es)
{
	CustomScan *plan = (CustomScan *) node->css.ss.ps.plan;
	List	   *context =
		set_deparse_context_plan(es->deparse_cxt, &plan->scan.plan, ancestors);
	List	 *keys = NIL;
	List	 *aggregates = NIL;
	char	 *filter = NULL;
	ListCell *cell;

	foreach(cell, plan->custom_scan_tlist)
	{
		Node *expr = (Node *) lfirst_node(TargetEntry, cell)->expr;

		if (foreach_current_index(cell) < list_length(node->offload.keys))
			keys = lappend(keys, deparse_expression(expr, context, false, false));
		else if (!IsA(expr, BoolExpr))
			aggregates =
				lappend(aggregates, deparse_expression(expr, context, false, false));
		else
			filter = deparse_expression(linitial(castNode(BoolExpr, expr)->args),
										context, false, false);
	}
	if (filter != NULL)
		ExplainPropertyText("Device Filter", filter, es);
	if (keys != NIL)
		ExplainPropertyList("Group Key", keys, es);
	if (node->offload.sets != NIL)
		ExplainPropertyInteger("Grouping Set Count", NULL,
							   list_length(node->offload.sets), es);
	if (aggregates != NIL)
		ExplainPropertyList("Aggregates", aggregates, es);
}

static bool
has_children(const ScanNode *node)
{
	return list_length(node->tables) > 1 || linitial(node->tables) != node->rel;
}

static void
explain_run(const ScanNode *node, ExplainState *es)
{
	const QueryStats *stats = &node->stats;

	if (has_children(node))
		ExplainPropertyInteger("Tables Read", NULL, node->ntables, es);
	if (node->offload.keys != NIL)
		ExplainPropertyUInteger("Groups Returned", NULL, stats->groups_returned, es);
	ExplainPropertyUInteger("Pages Resident", NULL, stats->pages_resident, es);
	ExplainPropertyUInteger("Pages Read", NULL, stats->pages_read, es);
	ExplainPropertyUInteger("Segments Skipped", NULL, stats->segments_skipped, es);
	ExplainPropertyUInteger("Bytes Copied", NULL, stats->bytes_copied, es);
	ExplainPropertyInteger("Loaders Launched", NULL, node->nworkers, es);
	ExplainPropertyUInteger("Kernels Compiled", NULL, stats->kernels_compiled, es);
	if (es->timing)
	{
		ExplainPropertyFloat("Decode Time", "ms", node->decode_ms, 3, es);
		ExplainPropertyFloat("Compile Time", "ms", (double) stats->compile_ns / 1e6, 3,
							 es);
		ExplainPropertyFloat("Kernel Time", "ms", (double) stats->kernel_ns / 1e6, 3,
							 es);
	}
	if (node->fallback.message[0] != '\0')
		ExplainPropertyText("Fallback", node->fallback.message, es);
}

void
gpuq6_explain(CustomScanState *css, List *ancestors, ExplainState *es)
{
	ScanNode  *node = (ScanNode *) css;
	EngineInfo engine = gpuq6_engine_info(false);

	ExplainPropertyText("Relation Name", RelationGetRelationName(node->rel), es);
	if (has_children(node))
		ExplainPropertyInteger("Tables Planned", NULL, list_length(node->tables), es);
	ExplainPropertyText("Device", engine.state == ENGINE_READY ? engine.text : "none",
						es);
	explain_expressions(node, ancestors, es);
	if (es->analyze)
		explain_run(node, es);
}
