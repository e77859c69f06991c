/*
 * abi.h
 *	  What the engine and a generated kernel exchange.
 *
 * A kernel's source is the headers that src/device/sources.S lists, with the generated
 * row logic in their midst; GPUQ6_KERNEL is defined there.  The engine and the
 * backend include some of them as ordinary headers.
 *
 * Every structure is made of naturally aligned words of at most 8 bytes, so
 * its layout is the same on the host and on the device.
 */
#ifndef GPUQ6_ABI_H
#define GPUQ6_ABI_H

#ifdef __CUDACC_RTC__
typedef unsigned char	   uint8_t;
typedef unsigned short	   uint16_t;
typedef int				   int32_t;
typedef unsigned int	   uint32_t;
typedef long long		   int64_t;
typedef unsigned long long uint64_t;
typedef __int128		   int128_t;
typedef unsigned __int128  uint128_t;
#define ROW_FN static __device__ __forceinline__
#define ROW_CALL static __device__ __noinline__
#define ROW_CONSTANT static __constant__
#define MATH(function) function
#define count_ones(word) __popcll(word)
#define lowest_one(word) (__ffsll(word) - 1)
#else
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
/* Messages and palloc() promise no more than 8-byte alignment. */
typedef __int128		  int128_t __attribute__((aligned(8)));
typedef unsigned __int128 uint128_t __attribute__((aligned(8)));
#define ROW_FN static inline __attribute__((always_inline))
#define ROW_CALL static inline
#define ROW_CONSTANT static const
#define MATH(function) __builtin_##function
#define count_ones(word) __builtin_popcountll(word)
#define lowest_one(word) __builtin_ctzll(word)
#endif

#define WARP_THREADS 32

/* Arguments travel as kernel parameters, of which CUDA allows 4 kB. */
#define KERNEL_ARGS_BYTES 3840
#define KERNEL_MAX_KEYS 100
#define KERNEL_MAX_CELLS 256

/* Why a kernel's answer cannot be used.  These are bits. */
#define FAULT_UNFIT 1u	   /* it needed a value that has no code */
#define FAULT_RANGE 2u	   /* an integer, date or numeric left its range */
#define FAULT_FLOAT 4u	   /* a float overflowed or underflowed, or might */
#define FAULT_DIVIDE 8u	   /* a divisor was zero */
#define FAULT_LOOKUP 16u   /* it needed an entry that a lookup table lacks */
#define FAULT_FULL 32u	   /* its table of groups was too small */
#define FAULT_EXPLODES 64u /* its joins went through too many rows */

/* An address in the device's memory; zero is none. */
typedef uint64_t DeviceAddr;

/*
 * Unless a GPU knows that memory is global, its loads and atomic operations are
 * slower.
 */
#define ELEMENT(T, array, index) ((T *) global_memory((T *) (array) + (index)))

ROW_FN void *
global_memory(void *pointer)
{
#ifdef __CUDACC_RTC__
	__builtin_assume(__isGlobal(pointer));
#endif
	return pointer;
}

typedef struct Wide
{
	uint64_t low;
	uint64_t high;
} Wide;

/*
 * One column of one piece.  A row's value is base + its code, except that the
 * two highest codes of each width stand for NULL and for a value that cannot
 * be held, such as a numeric NaN.
 */
typedef struct KernelColumn
{
	DeviceAddr codes; /* readable up to a multiple of 16 rows */
	Wide	   base;
} KernelColumn;

#define CODE_NULL(T) ((T) -1)
#define CODE_UNFIT(T) ((T) -2)

/*
 * An array that row logic indexes.  Numbers are codes, as in a column.  Of strings,
 * "data" has count + 1 offsets into the bytes at base.low.  Element zero can be read
 * even if there is none.
 */
typedef struct KernelArray
{
	DeviceAddr data;
	uint64_t   count;
	Wide	   base;
} KernelArray;

/* Rows that do not count. */
typedef struct KernelGap
{
	uint32_t begin;
	uint32_t end;
} KernelGap;

#define PAST_ALL_ROWS 0x7fffffffu

/* The rows of one segment. */
typedef struct KernelPiece
{
	DeviceAddr gaps; /* in order; if there are any, one more is PAST_ALL_ROWS */
	uint32_t   ngaps;
	uint32_t   nrows;
} KernelPiece;

/* Which pieces one launch scans. */
typedef struct KernelScan
{
	DeviceAddr pieces;	  /* KernelPiece[] */
	DeviceAddr columns;	  /* KernelColumn[piece][column] */
	DeviceAddr selection; /* uint32_t[] of piece numbers, or none for all */
	uint32_t   first;	  /* first entry of the selection to scan */
	uint32_t   count;
	uint64_t   max_rows; /* of any piece */
} KernelScan;

/* Where a key is in an entry of a table of groups, or a field in one of a side. */
typedef struct GroupKey
{
	Wide	 base; /* the value whose code is zero */
	uint16_t word;
	uint8_t	 nwords; /* the more significant comes first */
	uint8_t	 shift;
	uint8_t	 nbits;
	uint8_t	 nullable; /* if so, code zero is NULL */
	uint16_t unused;
} GroupKey;

/* A table of groups. */
typedef struct KernelGroups
{
	DeviceAddr header; /* GroupHeader */
	DeviceAddr entries;
	uint64_t   nslots;
	uint64_t   is_dense;
} KernelGroups;

/* Rows that an earlier query has left on the device; see sides.h. */
typedef struct KernelSide
{
	DeviceAddr entries;
	uint32_t   entry_words;
	uint32_t   nrows;
	GroupKey   key; /* the first field */
	uint64_t   nslots;
	DeviceAddr bits;
	DeviceAddr slots;
	DeviceAddr lengths;
} KernelSide;

/* A side's rows count from one.  Entry zero can be read, and means nothing. */
#define NO_MATCH 0u

/* A field's code, or the low or high word of one that has two. */
#define FIELD_WORD(side, row, word) \
	(*ELEMENT(uint64_t, (side).entries, (uint64_t) (row) * (side).entry_words + (word)))
#define FIELD_CODE_64(side, row, place) \
	(FIELD_WORD(side, row, (place).word) >> (place).shift & \
	 ~0ULL >> (64 - (place).nbits))
#define FIELD_CODE_128(side, row, place) \
	((uint128_t) FIELD_WORD(side, row, (place).word) << 64 | \
	 FIELD_WORD(side, row, (place).word + 1))

/* What a join makes of a row, given the rows of the side that match it. */
typedef enum MatchKind
{
	MATCH_EACH,			/* a row for each */
	MATCH_EACH_OR_NULL, /* the same, or else one whose fields are NULL */
	MATCH_ANY,			/* one row, if there is any */
	MATCH_NONE			/* one whose fields are NULL, if there is none */
} MatchKind;

#define MAX_DEFERRED_ROWS 16384

/* Shared by the threads of a launch in which a row can have many matches. */
typedef struct KernelExpansion
{
	uint64_t nsteps; /* matches gone through */
	uint64_t ndeferred;
	uint64_t deferred[MAX_DEFERRED_ROWS]; /* rows left to a second launch */
} KernelExpansion;

/* Where a launch gets its rows, and where it puts what it makes of them. */
typedef struct KernelJob
{
	KernelScan	 scan;	 /* a table's rows... */
	KernelGroups source; /* ...or these, without empty slots, or so many of a side */

	/* Of those, or of each piece.  A GPU always takes all. */
	uint64_t first_row;
	uint64_t end_row;

	DeviceAddr	 results;		 /* KernelResult, set by the device */
	KernelGroups groups;		 /* or the entries of a side */
	DeviceAddr	 ranks;			 /* uint64_t[word][row]; faults go to source.header */
	uint32_t	 nreplicas;		 /* of each group in a block's cache; a power of two */
	uint32_t	 takes_deferred; /* rather than the source's rows */
	DeviceAddr	 expansion;		 /* KernelExpansion */
	uint64_t	 max_matches;	 /* of a row that is not deferred */

	/* A host thread's; see sink_groups_cpu.h. */
	DeviceAddr cache;
	uint32_t   ncached; /* places in it; a power of two */
	uint32_t   empties_cache;
} KernelJob;

#define LANE_CACHE_BYTES(nplaces, cell_words) \
	(((size_t) (nplaces) + 1) * ((cell_words) * sizeof(uint64_t) + sizeof(uint32_t)))

/* The state of one accumulator; see cell.h. */
typedef struct Cell
{
	Wide	value;
	int64_t carry;
} Cell;

/* A kernel fills as many cells as its pipeline has accumulators. */
typedef struct KernelResult
{
	uint64_t faults;
	Cell	 cells[KERNEL_MAX_CELLS];
} KernelResult;

/* A GPU writes one result for each block, cut off after those cells. */
#define KERNEL_RESULT_WORDS(ncells) (1 + (ncells) * sizeof(Cell) / sizeof(uint64_t))

ROW_FN int128_t
wide_value(Wide wide)
{
	return (int128_t) ((uint128_t) wide.high << 64 | wide.low);
}

ROW_FN Wide
wide_from(int128_t value)
{
	Wide wide = {(uint64_t) value, (uint64_t) ((uint128_t) value >> 64)};

	return wide;
}

#endif /* GPUQ6_ABI_H */
