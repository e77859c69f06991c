/*
 * late_keys.c
 *	  Keys that the device cannot compute.
 *
 * The device groups by the operands of such a LATE expression instead.  The backend then
 * evaluates it once for each of those groups, and merges them; see regroup.c.  It sees
 * only values of rows that the stock plan would evaluate it on, so it may be a user's
 * function, and an error in it is simply raised.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "pg/arguments.h"
#include "pg/late_keys.h"
#include "pg/lower/codebook.h"

typedef struct Splitting
{
	Candidate *candidate;
	List	  *late;
} Splitting;

/*
 * For a call of to_char(), a unit of time within which the result stays the same; or
 * NULL.  Any pattern that shows a finer one has one of the strings listed before it.
 */
static const char *
format_unit(const Node *node)
{
	static const struct
	{
		const char *strings[6];
		const char *unit;
	} patterns[] = {{{"MS", "US", "FF", "TZ", "OF"}, NULL},
					{{"SS"}, "second"},
					{{"MI"}, "minute"},
					{{"HH", "AM", "PM", ".M."}, "hour"},
					{{"D", "W", "J", "I"}, "day"}};
	const FuncExpr *call = (const FuncExpr *) node;
	const Const	   *format;
	char		   *letters;

	if (!IsA(node, FuncExpr) || (call->funcid != F_TO_CHAR_TIMESTAMP_TEXT &&
								 call->funcid != F_TO_CHAR_TIMESTAMPTZ_TEXT))
		return NULL;
	format = lsecond(call->args);
	if (!IsA(format, Const) || format->constisnull)
		return NULL;
	letters = TextDatumGetCString(format->constvalue);
	letters = asc_toupper(letters, strlen(letters));
	for (size_t i = 0; i < lengthof(patterns); i++)
	{
		for (const char *const *string = patterns[i].strings; *string != NULL; string++)
		{
			if (strstr(letters, *string) != NULL)
				return patterns[i].unit;
		}
	}
	return "month";
}

static Node *
make_call(Oid function, List *args)
{
	return (Node *) makeFuncExpr(function, TIMESTAMPOID, args, InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

/* The same call of to_char(), on the local time at the start of that unit. */
static Node *
format_coarsely(const FuncExpr *call, const char *unit)
{
	FuncExpr *coarse = copyObject(unconstify(FuncExpr *, call));
	Node	 *time = linitial(call->args);
	Const	 *name =
		makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(unit), false, false);

	if (call->funcid == F_TO_CHAR_TIMESTAMPTZ_TEXT)
		time = make_call(F_TIMESTAMP_TIMESTAMPTZ, list_make1(time));
	coarse->funcid = F_TO_CHAR_TIMESTAMP_TEXT;
	linitial(coarse->args) =
		make_call(F_DATE_TRUNC_TEXT_TIMESTAMP, list_make2(name, time));
	return (Node *) coarse;
}

/* Such a node's children are all values. */
static bool
can_be_split(const Node *node)
{
	return gpuq6_is_known_node(node) || IsA(node, FieldSelect) ||
		   IsA(node, CoerceToDomain);
}

/*
 * An operand comes back with its value, but not compressed or packed as it was stored.  A
 * user's function that is not immutable might ask, by way of pg_column_size().
 */
static bool
may_ask_for_storage(Oid function, void *context)
{
	Oid *types;
	int	 ntypes;
	bool takes_varlena = false;

	if (function < FirstGenbkiObjectId)
		return strncmp(get_func_name(function), "pg_column_", strlen("pg_column_")) ==
			   0;
	get_func_signature(function, &types, &ntypes);
	for (int i = 0; i < ntypes; i++)
		takes_varlena |=
			get_typlen(types[i]) < 0 || get_typtype(types[i]) == TYPTYPE_PSEUDO;
	return takes_varlena && func_volatile(function) != PROVOLATILE_IMMUTABLE;
}

static bool
asks_for_storage(Node *node, void *context)
{
	return node != NULL &&
		   (check_functions_in_node(node, may_ask_for_storage, context) ||
			expression_tree_walker(node, asks_for_storage, context));
}

/* Whether that expression, which is a key or within one, can be left to the backend. */
bool
gpuq6_can_be_late(const Candidate *candidate, Node *key)
{
	ListCell *cell;

	foreach(cell, candidate->key_clauses)
	{
		if (lfirst(cell) != NULL &&
			!OidIsValid(lfirst_node(SortGroupClause, cell)->sortop))
			return false;
	}
	return candidate->offload.sets == NIL && can_be_split(key) &&
		   !asks_for_storage(key, NULL) && contain_var_clause(key) &&
		   !contain_subplans((Node *) candidate->keys) &&
		   !contain_volatile_functions((Node *) candidate->keys);
}

/* The device could look these up, but would need an element for each instant. */
List *
gpuq6_obvious_late_keys(const Candidate *candidate)
{
	List	 *late = NIL;
	ListCell *cell;

	foreach(cell, candidate->keys)
	{
		Node *key = lfirst(cell);

		if (format_unit(key) != NULL && gpuq6_can_be_late(candidate, key) &&
			estimate_num_groups(candidate->root, list_make1(key), candidate->scan->rows,
								NULL, NULL) > FEW_VALUES)
			late = lappend(late, key);
	}
	return late;
}

/* Without an equality, the device tells apart all values that differ at all. */
static Node *
add_device_key(Candidate *candidate, Node *expr, const SortGroupClause *clause)
{
	candidate->device_keys = lappend(candidate->device_keys, expr);
	candidate->offload.equalities = lappend_oid(
		candidate->offload.equalities, clause != NULL ? clause->eqop : InvalidOid);
	return (Node *) makeVar(1, (AttrNumber) list_length(candidate->device_keys),
							exprType(expr), exprTypmod(expr), exprCollation(expr), 0);
}

static Node *split_operand(Node *node, Splitting *cx);

static Node *
split_late(Node *node, Splitting *cx)
{
	if (format_unit(node) != NULL)
		node = format_coarsely((FuncExpr *) node, format_unit(node));
	return expression_tree_mutator(node, split_operand, cx);
}

static Node *
split_operand(Node *node, Splitting *cx)
{
	if (node == NULL || IsA(node, List) || IsA(node, CaseWhen))
		return expression_tree_mutator(node, split_operand, cx);
	if (!contain_var_clause(node))
		return node;
	if (list_member(cx->late, node) ||
		(can_be_split(node) && gpuq6_has_case_test(node, NULL)))
		return split_late(node, cx);
	return add_device_key(cx->candidate, node, NULL);
}

/* Fills in the device's keys, and with any late expressions the offload's late keys. */
void
gpuq6_find_device_keys(Candidate *candidate, List *late)
{
	Splitting cx = {candidate, late};
	List	 *keys = NIL;
	ListCell *key;
	ListCell *clause;

	forboth(key, candidate->keys, clause, candidate->key_clauses)
	{
		keys =
			lappend(keys, list_member(late, lfirst(key))
							  ? split_late(lfirst(key), &cx)
							  : add_device_key(candidate, lfirst(key), lfirst(clause)));
	}
	if (late == NIL)
		return;
	candidate->offload.late_keys = keys;
	candidate->offload.late_clauses = candidate->key_clauses;
}
