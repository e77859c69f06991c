/*
 * q6.c
 *	  Times TPC-H Q6 on the engine alone, over more rows than are quick to load
 *	  into PostgreSQL, for each size of a GPU's blocks.
 *
 * The columns are random, with lineitem's ranges and rows per page.  The table
 * repeats a few distinct segments, each copy in its own device memory.  Every
 * answer is checked against sums taken while generating.
 */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/ir.h"
#include "driver.h"

#define PAGE_ROWS 52
#define SEGMENT_ROWS (SEGMENT_PAGES * PAGE_ROWS)
#define NSAMPLES 8
#define NRUNS 201
#define YEAR_DAYS 365

enum
{
	SHIPDATE,
	DISCOUNT,
	QUANTITY,
	PRICE,
	NCOLUMNS
};

typedef struct Sample
{
	uint16_t shipdate[SEGMENT_ROWS];
	uint8_t	 discount[SEGMENT_ROWS];
	uint16_t quantity[SEGMENT_ROWS];
	uint32_t price[SEGMENT_ROWS];
} Sample;

/* Q6's parameters, as codes. */
typedef struct Parameters
{
	int first_day;
	int discount;
	int quantity;
} Parameters;

typedef struct Answer
{
	Parameters parameters;
	int128_t   revenue;
	QueryStats stats;
} Answer;

static const Range ranges[NCOLUMNS] = {
	{0, 2525}, {0, 10}, {0, 4900}, {90000, 10494950}};

static Sample samples[NSAMPLES];

/* clang-format off */
#define EXPR(op, a, b) {IR_##op, IR_TYPE_INT, {a, b}}
static const IrExpr exprs[] = {
	/* 0 */ EXPR(COLUMN, SHIPDATE, 0), EXPR(COLUMN, DISCOUNT, 0),
	/* 2 */ EXPR(COLUMN, QUANTITY, 0), EXPR(COLUMN, PRICE, 0),
	/* 4 */ EXPR(ARG, 0, 0), EXPR(ARG, 1, 0), EXPR(ARG, 2, 0), EXPR(ARG, 3, 0), EXPR(ARG, 4, 0),
	/* 9 */ EXPR(LE, 4, 0), EXPR(LT, 0, 5), EXPR(LE, 6, 1), EXPR(LE, 1, 7), EXPR(LT, 2, 8),
	/* 14 */ EXPR(AND, 9, 10), EXPR(AND, 14, 11), EXPR(AND, 15, 12), EXPR(AND, 16, 13),
	/* 18 */ EXPR(MUL, 3, 1), EXPR(IS_NULL, 18, 0), EXPR(NOT, 19, 0),
};
/* clang-format on */

static const IrPlan plan = {
	.counts = {.npipelines = 1,
			   .nexprs = sizeof(exprs) / sizeof(*exprs),
			   .naccumulators = 2,
			   .ncolumns = NCOLUMNS,
			   .nargs = 5},
	.pipelines = &(const IrPipeline){IR_NONE, 17, 17, IR_SINK_RESULT},
	.exprs = exprs,
	.accumulators = (const IrAccumulator[]){{CELL_SUM, 0, 18}, {CELL_SUM, 0, 20}}};

static long
random_code(int column)
{
	return random() % (long) (ranges[column].max - ranges[column].min + 1);
}

static void
generate_samples(void)
{
	for (Sample *sample = samples; sample < samples + NSAMPLES; sample++)
	{
		for (int row = 0; row < SEGMENT_ROWS; row++)
		{
			sample->shipdate[row] = random_code(SHIPDATE);
			sample->discount[row] = random_code(DISCOUNT);
			sample->quantity[row] = random_code(QUANTITY) / 100 * 100;
			sample->price[row] = random_code(PRICE);
		}
	}
}

static int128_t
expected_revenue(Parameters p, uint32_t nsegments)
{
	int128_t total = 0;

	for (uint32_t i = 0; i < NSAMPLES; i++)
	{
		const Sample *s = &samples[i];
		int128_t	  sum = 0;

		for (int row = 0; row < SEGMENT_ROWS; row++)
		{
			if (s->shipdate[row] >= p.first_day &&
				s->shipdate[row] < p.first_day + YEAR_DAYS &&
				abs(s->discount[row] - p.discount) <= 1 &&
				s->quantity[row] < p.quantity)
				sum += (ranges[PRICE].min + s->price[row]) * s->discount[row];
		}
		total += sum * (nsegments / NSAMPLES + (i < nsegments % NSAMPLES));
	}
	return total;
}

static void
write_query(Driver *driver, Parameters p, uint32_t nsegments)
{
	/* The engine forgets a table whose file is gone, so name one that is there. */
	TableRequest table = {.table.file.number = 1,
						  .path = "/proc/self/exe",
						  .npages = nsegments * SEGMENT_PAGES};
	ColumnKey	 keys[NCOLUMNS] = {
		   {.attnum = 1}, {.attnum = 2}, {.attnum = 3}, {.attnum = 4}};
	Wide args[] = {wide_from(p.first_day), wide_from(p.first_day + YEAR_DAYS),
				   wide_from(p.discount - 1), wide_from(p.discount + 1),
				   wide_from(p.quantity)};

	wire_begin(&driver->request, MSG_QUERY);
	wire_put(&driver->request, &(QueryRequest){.ntables = 1}, 1);
	ir_write(&plan, &driver->request);
	wire_put(&driver->request, args, plan.counts.nargs);
	wire_put(&driver->request, (ColumnProfile[NCOLUMNS]){{0}}, NCOLUMNS);
	wire_put(&driver->request, &(View){.horizon = 1}, 1);
	wire_put(&driver->request, &table, 1);
	wire_put(&driver->request, keys, NCOLUMNS);
}

#define COPY_CODES(to, array) \
	((char *) memcpy(to, array, sizeof(array)) + \
	 codes_size(SEGMENT_ROWS, sizeof(*(array))))

static void
deliver_segment(Driver *driver, const LoadTask *task)
{
	const Sample *sample = &samples[task->blocks.of[0] / SEGMENT_PAGES % NSAMPLES];
	PieceHeader	  header = {.keep = true, .pages = task->pages};
	WireReader	  reply;
	char		 *codes;

	for (int page = 0; page < SEGMENT_PAGES; page++)
		header.layout.first_row[page + 1] = (page + 1) * PAGE_ROWS;
	wire_begin(&driver->request, MSG_RESERVE);
	wire_put(&driver->request, &header, 1);
	for (int column = 0; column < NCOLUMNS; column++)
		wire_put(&driver->request, &(PieceColumn){.summary.range = ranges[column]}, 1);
	reply = driver_call(driver, MSG_SLOT);

	codes = driver->staging + wire_take(&reply, Slot, 1)->offset_bytes;
	codes = COPY_CODES(codes, sample->shipdate);
	codes = COPY_CODES(codes, sample->discount);
	codes = COPY_CODES(codes, sample->quantity);
	(void) COPY_CODES(codes, sample->price);
	wire_begin(&driver->request, MSG_SUBMIT);
	driver_send(driver);
}

static Answer
read_answer(WireReader reply, Parameters p)
{
	const QueryResult *result = wire_take(&reply, QueryResult, 1);

	if (result->outcome != QUERY_ANSWERED)
		die(result->error.message);
	return (Answer){p, wide_value(wire_take(&reply, Cell, 1)->value), result->stats};
}

static void
check_answer(const Answer *answer, uint32_t nsegments)
{
	if (answer->revenue != expected_revenue(answer->parameters, nsegments))
		die("the sum is wrong");
}

static Parameters
random_parameters(void)
{
	return (Parameters){(1 + random() % 5) * YEAR_DAYS, 2 + random() % 8,
						2300 + random() % 2 * 100};
}

static Answer
load_table(Driver *driver, uint32_t nsegments)
{
	Parameters	p = random_parameters();
	WireReader	reply;
	NextRequest next;
	LoadTask	task;

	write_query(driver, p, nsegments);
	reply = driver_call(driver, MSG_OFFER);
	next.query_id = wire_take(&reply, Offer, 1)->query_id;
	do
	{
		wire_begin(&driver->request, MSG_NEXT);
		wire_put(&driver->request, &next, 1);
		reply = driver_call(driver, MSG_TASK);
		task = *wire_take(&reply, LoadTask, 1);
		if (!pageset_is_empty(&task.pages))
			deliver_segment(driver, &task);
	} while (!pageset_is_empty(&task.pages));

	wire_begin(&driver->request, MSG_FINISH);
	return read_answer(driver_call(driver, MSG_RESULT), p);
}

static int
compare_doubles(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

static double
median(double *values)
{
	qsort(values, NRUNS, sizeof(double), compare_doubles);
	return values[NRUNS / 2];
}

/* Prints one row of the table, and says whether the device is a GPU. */
static bool
measure(const char *engine, EngineConfig config, uint32_t nsegments)
{
	double request_ms[NRUNS];
	double kernel_ms[NRUNS];
	Driver driver;
	Answer loading;
	Answer answers[NRUNS];
	bool   is_gpu;

	driver_start(&driver, engine, config);
	loading = load_table(&driver, nsegments);
	for (int run = 0; run < NRUNS; run++)
	{
		Parameters p = random_parameters();
		uint64_t   start_ns = clock_ns();

		write_query(&driver, p, nsegments);
		answers[run] = read_answer(driver_call(&driver, MSG_RESULT), p);
		request_ms[run] = (double) (clock_ns() - start_ns) / 1e6;
		kernel_ms[run] = (double) answers[run].stats.kernel_ns / 1e6;
	}
	check_answer(&loading, nsegments);
	for (int run = 0; run < NRUNS; run++)
		check_answer(&answers[run], nsegments);

	is_gpu = strcmp(driver.device, "cpu") != 0;
	printf("| %s | %d | %.3f | %.3f | %.0f |\n", driver.device,
		   is_gpu ? config.block_threads : 1, median(request_ms), median(kernel_ms),
		   (double) loading.stats.compile_ns / 1e6);
	fflush(stdout);
	driver_stop(&driver);
	return is_gpu;
}

static int
remove_entry(const char *path, const struct stat *status, int type,
			 struct FTW *position)
{
	return remove(path);
}

static char directory[] = "/tmp/gpuq6-bench.XXXXXX";

static void
remove_directory(void)
{
	nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int
main(int argc, char **argv)
{
	EngineConfig config = {
		.limit_bytes = INT64_MAX, .work_limit_bytes = -1, .staging_bytes = 256 << 20};
	char	*engine = argc == 4 ? realpath(argv[1], NULL) : NULL;
	uint32_t nsegments;

	if (engine == NULL)
		die("usage: engine-bench ENGINE auto|cpu ROWS");
	config.device = strcmp(argv[2], "cpu") == 0 ? DEVICE_CPU : DEVICE_AUTO;
	nsegments = strtoull(argv[3], NULL, 10) / SEGMENT_ROWS + 1;
	if (mkdtemp(directory) == NULL || atexit(remove_directory) != 0 ||
		chdir(directory) < 0)
		die("could not make a temporary directory");

	generate_samples();
	printf("| Device | Threads a block | Request to reply, ms | Launch to result, ms | "
		   "Compile, ms |\n|---|--:|--:|--:|--:|\n");
	for (config.block_threads = 64; config.block_threads <= 1024;
		 config.block_threads *= 2)
	{
		if (!measure(engine, config, nsegments))
			break;
	}
	free(engine);
	return EXIT_SUCCESS;
}
