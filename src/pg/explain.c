/*
 * explain.c
 *	  What EXPLAIN shows of a GpuAggScan.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "commands/explain.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "cuda/sides.h"
#include "pg/compat.h"
#include "pg/scan.h"

typedef struct Explaining
{
	const ScanNode *node;
	List		   *context; /* for deparsing */
	ExplainState   *es;
} Explaining;

static Node *
scanned_expr(const Explaining *cx, AttrNumber attnum)
{
	const CustomScan *plan = (CustomScan *) cx->node->css.ss.ps.plan;

	return (Node *) list_nth_node(TargetEntry, plan->custom_scan_tlist, attnum - 1)
		->expr;
}

static char *
deparse(const Explaining *cx, Node *expr)
{
	return deparse_expression(expr, cx->context, cx->node->offload->rel->sides != NIL,
							  false);
}

static void
explain_clauses(const Explaining *cx, const char *label, AttrNumber attnum)
{
	if (attnum != 0)
		ExplainPropertyText(
			label,
			deparse(cx, linitial(castNode(BoolExpr, scanned_expr(cx, attnum))->args)),
			cx->es);
}

static void
explain_outputs(const Explaining *cx, const char *label, int first, int count)
{
	List *items = NIL;

	for (int i = first; i < first + count; i++)
		items = lappend(items, deparse(cx, scanned_expr(cx, (AttrNumber) (i + 1))));
	if (items != NIL)
		ExplainPropertyList(label, items, cx->es);
}

static bool
has_children(const Source *source)
{
	return list_length(source->tables) > 1 ||
		   (source->tables != NIL && linitial(source->tables) != source->rel);
}

static void
explain_name(const Explaining *cx, const OffloadRel *rel)
{
	const Source *source = &cx->node->sources[rel->varno];

	if (rel->kind == REL_TABLE)
		ExplainPropertyText("Relation Name", RelationGetRelationName(source->rel),
							cx->es);
	else
		ExplainPropertyText(rel->kind == REL_GROUPS ? "Subquery" : "Streamed",
							NameStr(rel->alias), cx->es);
	if (has_children(source))
		ExplainPropertyInteger("Tables Planned", NULL, list_length(source->tables),
							   cx->es);
}

/* Whether to show what depends on the ranges of all rows' values, hidden ones too. */
static bool
shows_ranges(const ScanNode *node)
{
	return !node->offload->hides_rows ||
		   has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
}

static void
explain_report(const Explaining *cx, const OffloadRel *rel)
{
	const RelReport *report = &cx->node->reports[rel->varno];

	if (has_children(&cx->node->sources[rel->varno]))
		ExplainPropertyInteger("Tables Read", NULL, report->ntables, cx->es);
	if (report->expansion != EXPANSION_AUTO)
		ExplainPropertyText("Expansion", gpuq6_expansion_name(report->expansion),
							cx->es);
	if (report->has_side)
		ExplainPropertyUInteger("Rows Kept", NULL, report->side.nrows, cx->es);
	if (report->has_side && report->side.longest > 0 && shows_ranges(cx->node))
		ExplainPropertyText("Addressing",
							report->side.form & SIDE_IS_DENSE ? "direct" : "hashed",
							cx->es);
	if (report->has_side && report->side.longest > 1)
		ExplainPropertyUInteger("Most Matches", NULL, report->side.longest, cx->es);
	if (report->has_side && cx->es->timing)
		ExplainPropertyFloat("Build Time", "ms", (double) report->kernel_ns / 1e6, 3,
							 cx->es);
}

static void explain_sides(const Explaining *cx, const OffloadRel *rel);

static void
explain_side(const Explaining *cx, const OffloadRel *rel, const char *role)
{
	ExplainState *es = cx->es;

	ExplainOpenGroup("Side", NULL, true, es);
	ExplainPropertyText("Side", role, es);
	es->indent += es->format == EXPLAIN_FORMAT_TEXT;
	explain_name(cx, rel);
	explain_clauses(cx, "Device Filter", rel->shown_filter);
	explain_clauses(cx, "Join Cond", rel->shown_condition);
	explain_clauses(cx, "Join Filter", rel->shown_after_join);
	if (es->analyze)
		explain_report(cx, rel);
	explain_sides(cx, rel);
	es->indent -= es->format == EXPLAIN_FORMAT_TEXT;
	ExplainCloseGroup("Side", NULL, true, es);
}

static void
explain_sides(const Explaining *cx, const OffloadRel *rel)
{
	static const char *const roles[] = {[JOIN_INNER] = "Inner Join",
										[JOIN_LEFT] = "Left Join",
										[JOIN_SEMI] = "Semi Join",
										[JOIN_ANTI] = "Anti Join"};
	ListCell				*cell;

	if (rel->sides == NIL && rel->subquery == NULL)
		return;
	ExplainOpenGroup("Sides", "Sides", false, cx->es);
	if (rel->subquery != NULL)
		explain_side(cx, rel->subquery->rel, "Groups");
	foreach(cell, rel->sides)
		explain_side(cx, lfirst(cell), roles[((OffloadRel *) lfirst(cell))->join_type]);
	ExplainCloseGroup("Sides", "Sides", false, cx->es);
}

static void
explain_run(const ScanNode *node, ExplainState *es)
{
	const QueryStats *stats = &node->stats;

	if (node->offload->keys != NIL)
		ExplainPropertyUInteger("Groups Returned", NULL, stats->groups_returned, es);
	ExplainPropertyUInteger("Pages Resident", NULL, stats->pages_resident, es);
	if (stats->pages_on_host > 0)
		ExplainPropertyUInteger("Pages in Host Memory", NULL, stats->pages_on_host, es);
	ExplainPropertyUInteger("Pages Read", NULL, stats->pages_read, es);
	ExplainPropertyUInteger("Segments Skipped", NULL, stats->segments_skipped, es);
	if (shows_ranges(node))
		ExplainPropertyUInteger("Bytes Copied", NULL, stats->bytes_copied, es);
	ExplainPropertyInteger("Loaders Launched", NULL, node->nworkers, es);
	if (shows_ranges(node))
		ExplainPropertyUInteger("Kernels Compiled", NULL, stats->kernels_compiled, es);
	if (es->timing)
	{
		if (node->wait_ms > 0)
			ExplainPropertyFloat("Memory Wait Time", "ms", node->wait_ms, 3, es);
		ExplainPropertyFloat("Decode Time", "ms", node->decode_ms, 3, es);
		if (shows_ranges(node))
			ExplainPropertyFloat("Compile Time", "ms", (double) stats->compile_ns / 1e6,
								 3, es);
		ExplainPropertyFloat("Kernel Time", "ms", (double) stats->kernel_ns / 1e6, 3,
							 es);
	}
	if (node->fallback.message[0] != '\0')
		ExplainPropertyText("Fallback", node->fallback.message, es);
}

void
gpuq6_explain(CustomScanState *css, List *ancestors, ExplainState *es)
{
	const ScanNode *node = (ScanNode *) css;
	const Offload  *offload = node->offload;
	Explaining		cx = {
			 node, set_deparse_context_plan(es->deparse_cxt, css->ss.ps.plan, ancestors),
			 es};
	EngineInfo engine = gpuq6_engine_info(false);

	explain_name(&cx, offload->rel);
	ExplainPropertyText("Device", engine.state == ENGINE_READY ? engine.text : "none",
						es);
	explain_clauses(&cx, "Device Filter", offload->rel->shown_filter);
	explain_sides(&cx, offload->rel);
	explain_outputs(&cx, "Group Key", 0, gpuq6_query_nkeys(offload));
	if (offload->late_keys != NIL)
		ExplainPropertyBool("Regrouped", true, es);
	if (offload->repeats_groups)
		ExplainPropertyBool("Ungrouped", true, es);
	if (offload->sets != NIL)
		ExplainPropertyInteger("Grouping Set Count", NULL, list_length(offload->sets),
							   es);
	explain_outputs(&cx, "Aggregates", gpuq6_query_nkeys(offload),
					list_length(offload->aggrefs) + list_length(offload->groupings));
	if (!es->analyze)
		return;
	explain_report(&cx, offload->rel);
	explain_run(node, es);
}
