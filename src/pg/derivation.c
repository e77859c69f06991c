/*
 * derivation.c
 *	  Columns that loaders compute from an attribute.
 *
 * Like an index on an expression, such a column holds the result for each row.  Its
 * DERIVATION is the expression, with a CaseTestExpr in the attribute's place; see
 * lower/derived.c for what it may be.  The engine knows only a digest of that and of the
 * role, since a resident column would tell other roles of the query's constants.  Nobody
 * must be able to find two with one digest.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"

#include "pg/columns.h"
#include "pg/compat.h"
#include "pg/derivation.h"

/* Adds the column to the source, if it is new. */
ColumnKey
gpuq6_derived_column(Source *source, AttrNumber attnum, Expr *derivation, Oid role)
{
	ColumnKey key = gpuq6_encoded_column(
		source->rel, attnum, gpuq6_type_info(exprType((Node *) derivation))->encoding);
	Datum digest = DirectFunctionCall1(
		sha256_bytea,
		CStringGetTextDatum(psprintf("%u %s", role, nodeToString(derivation))));

	memcpy(&key.derivation, VARDATA(DatumGetPointer(digest)), sizeof(key.derivation));
	gpuq6_source_column(source, &key)->derivation = derivation;
	return key;
}

/* For stringToNode() in another process: a list with one, or NULL, for each column. */
char *
gpuq6_write_derivations(const Program *program)
{
	List *derivations = NIL;

	for (int i = 0; i < program->plan.counts.ncolumns; i++)
		derivations = lappend(derivations, program->columns[i]->derivation);
	return nodeToString(derivations);
}
