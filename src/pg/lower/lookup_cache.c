/*
 * lookup_cache.c
 *	  The lookup tables that this backend has made lately.
 *
 * Like an index on the expression, a table holds for as long as the codes keep their
 * meaning, provided that the expression is immutable.  It says nothing of any row.  The
 * engine checks it by the id and the size of the dictionary that it was made from, so
 * a query that has a table needs no dictionary.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/ilist.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/bytea.h"
#include "utils/float.h"
#include "utils/memutils.h"

#include "pg/columns.h"
#include "pg/lower/lookup_cache.h"

#define MAX_ENTRIES 64
#define MAX_MEMORY_BYTES (32 << 20)

/* Some built-in functions are called immutable, and yet depend on these. */
typedef struct Settings
{
	int extra_float_digits;
	int bytea_output;
	int quote_all_identifiers;
} Settings;

/* Each lies in a memory context of its own. */
typedef struct Entry
{
	dlist_node	link;
	ColumnKey	column;
	Node	   *expr;
	Settings	settings;
	LookupTable table;
} Entry;

static dlist_head	 entries = DLIST_STATIC_INIT(entries); /* the latest first */
static int			 nentries;
static MemoryContext memory;

static void
forget(Entry *entry)
{
	dlist_delete(&entry->link);
	nentries--;
	MemoryContextDelete(GetMemoryChunkContext(entry));
}

static void
keep_at_most(int count)
{
	while (nentries > count ||
		   (nentries > 0 && MemoryContextMemAllocated(memory, true) > MAX_MEMORY_BYTES))
		forget(dlist_tail_element(Entry, link, &entries));
}

void
gpuq6_forget_lookups(void)
{
	keep_at_most(0);
}

static Settings
current_settings(void)
{
	return (Settings){extra_float_digits, bytea_output, quote_all_identifiers};
}

/* Others depend on a configuration of text search, which can be altered. */
static bool
searches_text(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->args != NIL)
	{
		Oid first = exprType(linitial(((FuncExpr *) node)->args));

		if (first == REGCONFIGOID || first == REGDICTIONARYOID)
			return true;
	}
	return expression_tree_walker(node, searches_text, context);
}

static Entry *
find(const SourceColumn *column, Node *expr)
{
	Settings   settings = current_settings();
	dlist_iter iter;

	dlist_foreach(iter, &entries)
	{
		Entry *entry = dlist_container(Entry, link, iter.cur);

		if (memcmp(&entry->column, &column->key, sizeof(ColumnKey)) == 0 &&
			memcmp(&entry->settings, &settings, sizeof(Settings)) == 0 &&
			equal(entry->expr, expr))
			return entry;
	}
	return NULL;
}

static size_t
elements_size(const ProgramArray *array)
{
	return (array->header.count + (size_t) 1) * array->header.width;
}

static void
copy_elements(ProgramArray *array)
{
	if (array->elements != NULL)
		array->elements =
			memcpy(palloc(elements_size(array)), array->elements, elements_size(array));
}

/* A query has a copy of its own, since an entry may go at any time. */
static LookupTable
copy_table(const LookupTable *table)
{
	LookupTable copy = *table;
	Strings		strings = string_set_strings(&table->pool);

	copy_elements(&copy.values);
	copy_elements(&copy.display_scales);
	strings = gpuq6_copy_strings(&strings);
	copy.pool = (StringSet){.count = strings.count,
							.offsets = unconstify(uint64_t *, strings.offsets),
							.bytes = unconstify(char *, strings.bytes)};
	return copy;
}

/* False if there is none, or the query has already heard of another dictionary. */
bool
gpuq6_recall_lookup(const SourceColumn *column, Node *expr, uint32 max_values,
					LookupTable *table)
{
	Entry			   *entry = find(column, expr);
	const ProgramArray *made = entry != NULL ? &entry->table.values : NULL;

	if (made == NULL || made->nvalues > max_values ||
		(column->dictionary_id != 0 && (column->dictionary_id != made->dictionary_id ||
										column->nvalues != made->nvalues)))
		return false;
	dlist_move_head(&entries, &entry->link);
	*table = copy_table(&entry->table);
	return true;
}

/* An element that faults may be due to an error that would not recur. */
void
gpuq6_remember_lookup(const SourceColumn *column, Node *expr, const LookupTable *table)
{
	Entry		 *entry = find(column, expr);
	Strings		  strings = string_set_strings(&table->pool);
	MemoryContext own;
	MemoryContext outer;

	if (table->values.dictionary_id == 0 || table->values.header.summary.has_unfit ||
		elements_size(&table->values) + strings_size(&strings) > MAX_MEMORY_BYTES / 2 ||
		contain_mutable_functions(expr) || searches_text(expr, NULL))
		return;
	if (entry != NULL)
		forget(entry);
	if (memory == NULL)
		memory = AllocSetContextCreate(TopMemoryContext, "gpuq6 lookup tables",
									   ALLOCSET_SMALL_SIZES);

	own = AllocSetContextCreate(CurrentMemoryContext, "gpuq6 lookup table",
								ALLOCSET_SMALL_SIZES);
	outer = MemoryContextSwitchTo(own);
	entry = palloc(sizeof(Entry));
	*entry = (Entry){.column = column->key,
					 .expr = copyObject(expr),
					 .settings = current_settings(),
					 .table = copy_table(table)};
	MemoryContextSwitchTo(outer);

	MemoryContextSetParent(own, memory);
	dlist_push_head(&entries, &entry->link);
	nentries++;
	keep_at_most(MAX_ENTRIES);
}
