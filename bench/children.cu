/*
 * children.cu
 *	  Expanding a cube's cells with child kernels, which the engine does not do.
 *
 * Usage: children CELLS COMMON RARE PERIOD
 *
 * The cube is that of 2,519 targets in cubes.py.  A leaf has RARE paths if it is the
 * seventh of PERIOD, and otherwise COMMON.  Each block sums into shared memory.  A
 * thread loops over a cell's combinations of paths, unless those are more than a limit:
 * then it launches a kernel for them.  Prints the milliseconds that each limit takes.
 */
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int X_LEAVES = 1748, X_ANCESTORS = 11;
constexpr int W_LEAVES = 916, W_ANCESTORS = 229;
constexpr int TARGETS = X_ANCESTORS * W_ANCESTORS;
constexpr int BLOCK_THREADS = 256;
constexpr int CHILD_THREAD_STEPS = 64;
constexpr int MAX_PENDING_LAUNCHES = 200000;
constexpr int RUNS = 3;

struct Path
{
	int	   ancestor;
	double weight;
};

struct Run
{
	const Path *paths;
	int			count;
};

struct Cell
{
	unsigned short x, w;
	double		   value;
};

static void
check(cudaError_t code)
{
	if (code == cudaSuccess)
		return;
	fprintf(stderr, "children: %s\n", cudaGetErrorString(code));
	exit(EXIT_FAILURE);
}

template <typename T>
static T *
upload(const std::vector<T> &values)
{
	T *copy;

	check(cudaMalloc(&copy, values.size() * sizeof(T)));
	check(cudaMemcpy(copy, values.data(), values.size() * sizeof(T),
					 cudaMemcpyHostToDevice));
	return copy;
}

static Run *
make_hierarchy(int nleaves, int nancestors, int common, int rare, int period)
{
	std::vector<Run> runs;

	for (int leaf = 0; leaf < nleaves; leaf++)
	{
		std::vector<Path> paths;

		for (int path = 0; path < (leaf % period == 7 ? rare : common); path++)
			paths.push_back({(leaf + path) % nancestors, 1.0 / (1 << path % 3)});
		runs.push_back({upload(paths), (int) paths.size()});
	}
	return upload(runs);
}

/* All threads of the block must call these two. */
__device__ static void
clear_sums(double *sums)
{
	for (int i = threadIdx.x; i < TARGETS; i += BLOCK_THREADS)
		sums[i] = 0;
	__syncthreads();
}

__device__ static void
flush_sums(const double *sums, double *totals)
{
	__syncthreads();
	for (int i = threadIdx.x; i < TARGETS; i += BLOCK_THREADS)
	{
		if (sums[i] != 0)
			atomicAdd(&totals[i], sums[i]);
	}
}

__device__ static void
expand(Run x, Run w, double value, int first, int step, double *sums)
{
	for (int i = first; i < x.count * w.count; i += step)
	{
		Path a = x.paths[i / w.count], b = w.paths[i % w.count];

		atomicAdd(&sums[a.ancestor * W_ANCESTORS + b.ancestor],
				  value * a.weight * b.weight);
	}
}

__global__ static void
child(Run x, Run w, double value, double *totals)
{
	__shared__ double sums[TARGETS];

	clear_sums(sums);
	expand(x, w, value, blockIdx.x * BLOCK_THREADS + threadIdx.x,
		   gridDim.x * BLOCK_THREADS, sums);
	flush_sums(sums, totals);
}

__global__ static void
parent(const Cell *cells, int ncells, const Run *xs, const Run *ws, int limit,
	   double *totals)
{
	__shared__ double sums[TARGETS];

	clear_sums(sums);
	for (int i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i < ncells;
		 i += gridDim.x * BLOCK_THREADS)
	{
		Run x = xs[cells[i].x], w = ws[cells[i].w];
		int nblocks = x.count * w.count / (BLOCK_THREADS * CHILD_THREAD_STEPS) + 1;

		if (x.count * w.count <= limit)
			expand(x, w, cells[i].value, 0, 1, sums);
		else
			child<<<nblocks, BLOCK_THREADS, 0, cudaStreamFireAndForget>>>(
				x, w, cells[i].value, totals);
	}
	flush_sums(sums, totals);
}

int
main(int argc, char **argv)
{
	if (argc != 5)
		return fprintf(stderr, "usage: children CELLS COMMON RARE PERIOD\n"),
			   EXIT_FAILURE;
	check(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount,
							 MAX_PENDING_LAUNCHES));

	std::vector<Cell> cells(atoi(argv[1]));

	for (Cell &cell : cells)
		cell = {(unsigned short) (lrand48() % X_LEAVES),
				(unsigned short) (lrand48() % W_LEAVES), lrand48() % 4000 / 4.0};

	const Cell *on_device = upload(cells);
	const Run  *xs = make_hierarchy(X_LEAVES, X_ANCESTORS, atoi(argv[2]), atoi(argv[3]),
									atoi(argv[4]));
	const Run  *ws = make_hierarchy(W_LEAVES, W_ANCESTORS, atoi(argv[2]), atoi(argv[3]),
									atoi(argv[4]));
	std::vector<double> first, answer(TARGETS);
	double			   *totals = upload(answer);
	cudaEvent_t			start, end;

	check(cudaEventCreate(&start));
	check(cudaEventCreate(&end));
	for (int limit : {1024, 16384})
	{
		float ms = 0;

		for (int run = 0; run < RUNS; run++)
		{
			check(cudaMemset(totals, 0, TARGETS * sizeof(double)));
			check(cudaEventRecord(start));
			parent<<<1056, BLOCK_THREADS>>>(on_device, (int) cells.size(), xs, ws,
											limit, totals);
			check(cudaEventRecord(end));
			check(cudaEventSynchronize(end));
			check(cudaEventElapsedTime(&ms, start, end));
		}

		/* The sums are exact, so a launch that was lost would show. */
		check(cudaMemcpy(answer.data(), totals, TARGETS * sizeof(double),
						 cudaMemcpyDeviceToHost));
		if (!first.empty() && answer != first)
			return fprintf(stderr, "children: the limits give different sums\n"),
				   EXIT_FAILURE;
		first = answer;
		printf("%.3f\n", ms);
	}
	return EXIT_SUCCESS;
}
