/*
 * kernels.c
 *	  The kernels in memory, by shape.
 *
 * A kernel is known by its plan and the facts that it was compiled under.  The
 * first to ask for one starts a task that fetches it from disk or compiles it,
 * and all who ask meanwhile wait for that task.  A kernel that could not be
 * built fails its queries at once for a while, and is then tried again.
 *
 * LOCKING
 * "lock" guards the index, the recency list, the builds, and each kernel's
 * "built" and "consumers".  What the build task wrote is constant once "built".
 */
#include "engine/kernels.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "codegen/codegen.h"
#include "common/clock.h"
#include "engine/kernel_store.h"
#include "engine/report.h"

/* Each holds a descriptor on the cpu device, and a module on a GPU. */
#define MAX_KERNELS 512

#define RETRY_NS (2 * NS_PER_SECOND)

typedef struct KernelKey
{
	const char *shape;
	size_t		shape_bytes;
	const char *variant; /* from variant_describe(); NULL in a search for any */
	size_t		variant_bytes;
} KernelKey;

struct Kernel
{
	KernelKey key; /* first, for the index; points into "key_bytes" */
	RefCount  refs;
	TAILQ_ENTRY(Kernel) recency;

	Task	 build;
	char	*row_logic;
	Effort	 effort;
	bool	 built;
	TaskList consumers;

	DeviceKernel	*code; /* NULL if the build failed */
	Error			 error;
	uint64_t		 retry_ns;	 /* when, in that case */
	_Atomic uint64_t compile_ns; /* until a query has been charged for it */

	char key_bytes[];
};

static void *index_root;
static TAILQ_HEAD(, Kernel) by_recency = TAILQ_HEAD_INITIALIZER(by_recency);
static int			   nkernels;
static int			   nbuilding; /* running or queued */
static TaskList		   queued_builds = STAILQ_HEAD_INITIALIZER(queued_builds);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int
compare_keys(const void *left, const void *right)
{
	const KernelKey *a = left;
	const KernelKey *b = right;
	int				 order;

	if (a->shape_bytes != b->shape_bytes)
		return a->shape_bytes < b->shape_bytes ? -1 : 1;
	order = memcmp(a->shape, b->shape, a->shape_bytes);
	if (order != 0 || a->variant == NULL || b->variant == NULL)
		return order;
	if (a->variant_bytes != b->variant_bytes)
		return a->variant_bytes < b->variant_bytes ? -1 : 1;
	return memcmp(a->variant, b->variant, a->variant_bytes);
}

static Kernel *
find(const KernelKey *key)
{
	Kernel **node = tfind(key, &index_root, compare_keys);

	return node != NULL ? *node : NULL;
}

void
kernel_release(Kernel *kernel)
{
	if (!ref_release(&kernel->refs))
		return;
	if (kernel->code != NULL)
		device.unload(kernel->code);
	free(kernel->row_logic);
	free(kernel);
}

/* Passes the index's reference to the caller. */
static Kernel *
forget(Kernel *kernel)
{
	tdelete(kernel, &index_root, compare_keys);
	TAILQ_REMOVE(&by_recency, kernel, recency);
	nkernels--;
	return kernel;
}

static Kernel *
forget_excess(void)
{
	Kernel *kernel;

	if (nkernels <= MAX_KERNELS)
		return NULL;
	TAILQ_FOREACH(kernel, &by_recency, recency)
	{
		if (kernel->built)
			return forget(kernel);
	}
	return NULL;
}

static bool
load_image(Kernel *kernel, Image *image)
{
	bool ok = device.load(image, &kernel->code, &kernel->error);

	free(image->data);
	return ok;
}

static bool
compile(Kernel *kernel)
{
	uint64_t start_ns = clock_ns();
	char	*source = device_source(kernel->row_logic, device.skeleton);
	Image	 image;
	Error	 save_error;
	bool	 ok;

	if (source == NULL)
		return error_no_memory(&kernel->error);
	ok = device.compile(source, kernel->effort, &image, &kernel->error);
	free(source);
	if (!ok)
		return false;
	kernel->compile_ns = clock_ns() - start_ns;
	if (!kernel_store_save(kernel->row_logic, &image, &save_error))
		report_log(save_error.message);
	return load_image(kernel, &image);
}

static void
run_build(Task *task)
{
	Kernel *kernel = container_of(task, Kernel, build);
	Kernel *forgotten;
	Image	image;
	bool	ok;

	ok =
		(kernel_store_fetch(kernel->row_logic, &image) && load_image(kernel, &image)) ||
		compile(kernel);
	if (!ok)
		report_log(kernel->error.message);

	pthread_mutex_lock(&lock);
	forgotten = forget_excess();
	kernel->retry_ns = clock_ns() + RETRY_NS;
	kernel->built = true;
	nbuilding--;
	if (STAILQ_EMPTY(&kernel->consumers))
		kernel->compile_ns = 0;

	/* This thread runs the first task that it starts, so a build must come first. */
	if (!STAILQ_EMPTY(&queued_builds))
		task_list_release_first(&queued_builds);
	while (!STAILQ_EMPTY(&kernel->consumers))
		task_list_release_first(&kernel->consumers);
	pthread_mutex_unlock(&lock);

	/* The index holds a kernel until it is built, so the task needed no reference. */
	if (forgotten != NULL)
		kernel_release(forgotten);
}

/* Enters a kernel in the index and starts to build it. */
static Kernel *
create(const KernelKey *key, const Variant *variant)
{
	Kernel *kernel = calloc(1, sizeof(Kernel) + key->shape_bytes + key->variant_bytes);

	if (kernel == NULL)
		return NULL;
	kernel->key = *key;
	kernel->key.shape = memcpy(kernel->key_bytes, key->shape, key->shape_bytes);
	kernel->key.variant =
		memcpy(kernel->key_bytes + key->shape_bytes, key->variant, key->variant_bytes);
	atomic_init(&kernel->refs, 1);
	STAILQ_INIT(&kernel->consumers);

	kernel->effort = variant_effort(variant);
	kernel->row_logic = codegen_source(variant);
	if (kernel->row_logic == NULL || tsearch(kernel, &index_root, compare_keys) == NULL)
	{
		kernel_release(kernel);
		return NULL;
	}
	nkernels++;
	task_init(&kernel->build, run_build);
	STAILQ_INSERT_TAIL(&queued_builds, &kernel->build, link);
	if (++nbuilding <= MAX_RUNNING_BUILDS)
		task_list_release_first(&queued_builds);
	return kernel;
}

static bool
is_due_for_retry(const Kernel *kernel)
{
	return kernel->built && kernel->code == NULL && clock_ns() > kernel->retry_ns;
}

/* The kernel of a variant of the shape.  It may not be built yet. */
Kernel *
kernel_acquire(const Shape *shape, const Variant *variant, Error *err)
{
	char	  bytes[VARIANT_MAX_BYTES];
	KernelKey key = {shape->bytes, shape->size_bytes, bytes,
					 variant_describe(variant, bytes)};
	Kernel	 *kernel;

	pthread_mutex_lock(&lock);
	kernel = find(&key);
	if (kernel != NULL && is_due_for_retry(kernel))
	{
		kernel_release(forget(kernel));
		kernel = NULL;
	}
	if (kernel != NULL)
		TAILQ_REMOVE(&by_recency, kernel, recency);
	else
		kernel = create(&key, variant);
	if (kernel != NULL)
	{
		TAILQ_INSERT_TAIL(&by_recency, kernel, recency);
		ref_acquire(&kernel->refs);
	}
	pthread_mutex_unlock(&lock);

	if (kernel == NULL)
		(void) error_no_memory(err);
	return kernel;
}

bool
kernel_is_built(Kernel *kernel)
{
	bool built;

	pthread_mutex_lock(&lock);
	built = kernel->built;
	pthread_mutex_unlock(&lock);
	return built;
}

/* Makes "consumer" wait until the kernel is built, or has failed to be. */
void
kernel_produces(Kernel *kernel, Task *consumer)
{
	pthread_mutex_lock(&lock);
	if (!kernel->built)
	{
		task_add_producer(consumer);
		STAILQ_INSERT_TAIL(&kernel->consumers, consumer, link);
	}
	pthread_mutex_unlock(&lock);
}

/* For a consumer.  The first one is charged for the compiler, in "stats". */
bool
kernel_result(Kernel *kernel, DeviceKernel **code, QueryStats *stats, Error *err)
{
	stats->compile_ns = atomic_exchange(&kernel->compile_ns, 0);
	stats->kernels_compiled = stats->compile_ns > 0;
	*code = kernel->code;
	if (*code == NULL)
		*err = kernel->error;
	return *code != NULL;
}

/* A guess, for lack of data: whether one of the kernels of this shape is built. */
bool
kernels_have_shape(const Shape *shape)
{
	KernelKey key = {.shape = shape->bytes, .shape_bytes = shape->size_bytes};
	Kernel	 *kernel;
	bool	  built;

	pthread_mutex_lock(&lock);
	kernel = find(&key);
	built = kernel != NULL && kernel->built && kernel->code != NULL;
	pthread_mutex_unlock(&lock);
	return built;
}

/* Whether a new build would have to wait. */
bool
kernels_are_busy(void)
{
	bool busy;

	pthread_mutex_lock(&lock);
	busy = nbuilding >= MAX_RUNNING_BUILDS;
	pthread_mutex_unlock(&lock);
	return busy;
}
