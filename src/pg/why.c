/*
 * why.c
 *	  gpuq6_why(): whether a query would be offloaded.
 *
 * The query is planned as for EXPLAIN, with the same need for privileges, and
 * the planner hook reports on each aggregate.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "pg/compat.h"
#include "pg/planner.h"
#include "pg/visibility.h"

PG_FUNCTION_INFO_V1(gpuq6_why);

/* Positions in an error refer to the argument, not to the caller's statement. */
static void
point_into_query(void *query)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(query);
	}
}

static List *
plan_query(const char *source)
{
	List	 *verdicts = NIL;
	List	 *statements = pg_parse_query(source);
	Oid		 *parameter_types = NULL;
	int		  nparameters = 0;
	ListCell *cell;

	if (list_length(statements) != 1)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("gpuq6_why needs exactly one statement")));

	foreach(cell,
			pg_analyze_and_rewrite_varparams(linitial(statements), source,
											 &parameter_types, &nparameters, NULL))
	{
		Query		*query = lfirst_node(Query, cell);
		PlannedStmt *plan;

		if (query->commandType == CMD_UTILITY)
			ereport(ERROR,
					(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					 errmsg("gpuq6_why needs a query, not a utility statement")));
		plan = pg_plan_query(query, source, CURSOR_OPT_PARALLEL_OK,
							 gpuq6_ask_for_verdicts(&verdicts));
		check_plan_permissions(plan);
	}
	return verdicts;
}

/* One line for each aggregate in the query, innermost first. */
Datum
gpuq6_why(PG_FUNCTION_ARGS)
{
	char				*source = text_to_cstring(PG_GETARG_TEXT_PP(0));
	const char			*refusal = gpuq6_snapshot_refusal(GetActiveSnapshot());
	ErrorContextCallback context = {error_context_stack, point_into_query, source};
	List				*verdicts;
	StringInfoData		 lines;
	ListCell			*cell;

	error_context_stack = &context;
	verdicts = plan_query(source);
	error_context_stack = context.previous;

	if (verdicts == NIL)
		refusal = "the query has no aggregate, GROUP BY or DISTINCT";
	if (refusal != NULL)
		verdicts = list_make1(psprintf("not offloaded: %s", refusal));

	initStringInfo(&lines);
	foreach(cell, verdicts)
		appendStringInfo(&lines, "%s%s", lines.len > 0 ? "\n" : "",
						 (char *) lfirst(cell));
	PG_RETURN_TEXT_P(cstring_to_text(lines.data));
}
