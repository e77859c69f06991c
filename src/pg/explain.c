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
	List	 *aggregates = NIL;
	ListCell *cell;

	foreach(cell, plan->custom_scan_tlist)
	{
		Node *expr = (Node *) lfirst_node(TargetEntry, cell)->expr;

		if (IsA(expr, Aggref))
			aggregates =
				lappend(aggregates, deparse_expression(expr, context, false, false));
		else
			ExplainPropertyText(
				"Device Filter",
				deparse_expression(linitial(castNode(BoolExpr, expr)->args), context,
								   false, false),
				es);
	}
	ExplainPropertyList("Aggregates", aggregates, es);
}

static void
explain_run(const ScanNode *node, ExplainState *es)
{
	const QueryStats *stats = &node->stats;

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
	ExplainPropertyText("Device", engine.state == ENGINE_READY ? engine.text : "none",
						es);
	explain_expressions(node, ancestors, es);
	if (es->analyze)
		explain_run(node, es);
}
