/*
 * sink_groups_cuda.cuh
 *	  The sink of a pipeline with keys, for a GPU.
 *
 * Atomic operations on one address in global memory take turns, so each block first
 * gathers rows in a cache in shared memory.  The cache has job->nreplicas entries for a
 * group, of which a thread uses one; with 32, each thread of a warp has private sums.
 *
 * If GROUPS_ARE_FEW, every slot of the table has its entries in the cache.
 * Otherwise the first groups to come claim them, four to a bucket, and the rest go
 * straight to the table.  A key that holds many rows comes early, so skew needs no
 * estimate.
 */

#define NENTRIES CACHE_ENTRIES(CELL_WORDS)
#define ENTRY_WORDS CACHE_ENTRY_WORDS(CELL_WORDS)
#define BUCKET_PLACES 4

#define LIST_PLACE(n, kind, name, word, nwords) {kind, nwords, word},

ROW_CONSTANT GroupCell cell_places[] = {CELLS(LIST_PLACE){CELL_SUM, 1, 0}};

static __shared__ uint64_t cache[NENTRIES * ENTRY_WORDS];

/* For each place in the cache, its group's slot plus one. */
static __shared__
	__align__(16) uint32_t tags[GROUPS_ARE_FEW ? BUCKET_PLACES : NENTRIES];

struct Sink
{
	uint32_t nadded;
	uint32_t nplaces; /* groups that the cache can hold */
};

/* All threads of the block must call this, once. */
ROW_FN void
sink_begin(const KernelJob *job, Sink *sink)
{
	uint32_t nplaces = GROUPS_ARE_FEW ? job->groups.nslots
									  : NENTRIES / job->nreplicas & -BUCKET_PLACES;

	for (uint32_t i = threadIdx.x; i < nplaces * job->nreplicas * ENTRY_WORDS;
		 i += BLOCK_THREADS)
		cache[i] = 0;
	for (uint32_t i = threadIdx.x; !GROUPS_ARE_FEW && i < nplaces; i += BLOCK_THREADS)
		tags[i] = 0;
	__syncthreads();
	*sink = Sink{0, nplaces};
}

/* The place that the cache has or makes for a slot, or -1.  A tag is written once. */
ROW_FN int
find_place(const Sink *sink, uint32_t slot)
{
	uint32_t first =
		__umulhi(slot * 0x9e3779b1u, sink->nplaces / BUCKET_PLACES) * BUCKET_PLACES;
	uint4	 bucket = *(const uint4 *) &tags[first];
	uint32_t tag = slot + 1;
	int		 way = bucket.x == tag	 ? 0
				   : bucket.y == tag ? 1
				   : bucket.z == tag ? 2
				   : bucket.w == tag ? 3
									 : -1;

#pragma unroll 1
	for (int i = 0; way < 0 && bucket.w == 0 && i < BUCKET_PLACES; i++)
	{
		uint32_t seen = atomicCAS(&tags[first + i], 0u, tag);

		way = seen == 0 || seen == tag ? i : -1;
	}
	return way < 0 ? -1 : first + way;
}

/* Shared memory adds only 32 bits in one step, so words_add() is done by halves. */
template <typename T>
ROW_FN void
halves_add(uint64_t *words, int nwords, T value)
{
	/* Wide enough for a carry. */
	decltype(value + 0LL) rest = value;

#pragma unroll
	for (int i = 0; i < 2 * nwords; i++)
	{
		uint32_t part = (uint32_t) rest;

		rest = (rest >> 32) + (atomicAdd((uint32_t *) words + i, part) + part < part);
		if (rest == 0)
			break;
	}
}

ROW_FN void
halves_add(uint64_t *words, int nwords, double value)
{
}

/* A block sees fewer than 2^32 rows. */
ROW_FN void
halves_add(uint64_t *words, int nwords, bool value)
{
	if (nwords > 0 && value)
		atomicAdd((uint32_t *) words, 1u);
}

#define CACHE_CELL(n, kind, name, word, nwords) \
	if (kind == CELL_SUM && out->counts##n) \
		halves_add(cells + word, nwords, out->input##n); \
	if (kind != CELL_SUM) \
	APPLY_CELL(n, kind, name, word, nwords)

ROW_FN void
sink_row(const KernelJob *job, const Args *args, Sink *sink, const Outputs *out,
		 bool active, uint32_t *faults)
{
	uint64_t  key[KEY_WORDS];
	uint64_t  slot;
	uint64_t *cells;
	int		  place;

	if (!active || (!GROUPS_ARE_FEW && *faults != 0))
		return;
	row_key(args, out, key);
	slot = key_slot(job, key, &sink->nadded, faults);
	if (!GROUPS_ARE_FEW && slot == NO_SLOT)
		return;
	place = GROUPS_ARE_FEW ? slot : find_place(sink, slot);
	if (!GROUPS_ARE_FEW && place < 0)
	{
		cells = slot_cells(job, slot);
		word_increase(cells, 1);
		CELLS(APPLY_CELL)
		return;
	}
	cells = &cache[(place * job->nreplicas + (threadIdx.x & job->nreplicas - 1)) *
				   ENTRY_WORDS];
	halves_add(cells, 1, true);
	CELLS(CACHE_CELL)
}

/* Empties the cache into the table.  All threads of the block must call this, once. */
ROW_FN void
sink_end(const KernelJob *job, const Sink *sink, uint32_t faults)
{
	__syncthreads();
#pragma unroll 1
	for (uint32_t i = threadIdx.x; i < sink->nplaces * (NCELLS + 1); i += BLOCK_THREADS)
	{
		uint32_t  place = i % sink->nplaces;
		GroupCell where = cell_places[i / sink->nplaces];
		CellKind  kind = used_kind(where.kind);
		Cell	  cell = cell_empty(kind);
		bool	  has_rows = false;

		where.kind = kind;

#pragma unroll 1
		for (uint32_t replica = 0; replica < job->nreplicas; replica++)
		{
			const uint64_t *cells =
				&cache[(place * job->nreplicas + replica) * ENTRY_WORDS];

			cell = cell_merge(kind, cell, cell_get(where, cells));
			has_rows |= cells[0] != 0;
		}
		if (has_rows)
			words_apply(slot_cells(job, GROUPS_ARE_FEW ? place : tags[place] - 1) +
							where.word,
						kind, where.nwords, cell);
	}
	groups_report(job->groups, sink->nadded, faults);
}
