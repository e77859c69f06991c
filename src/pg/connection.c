/*
 * connection.c
 *	  This process's connection to the engine.
 *
 * The connection outlives queries, but only between complete exchanges.  If an
 * error interrupts one, the abort closes the connection, which makes the engine
 * drop whatever it had begun.  Failures of the engine raise no error here: they
 * are returned, so that the query can fall back.
 */
#include "postgres.h"

#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "common/channel.h"
#include "common/clock.h"
#include "pg/compat.h"
#include "pg/connection.h"
#include "pg/waits.h"

/* Every reply but a long list arrives in one read of this size. */
#define READ_BYTES 8192

/* Larger buffers are not kept for the next query. */
#define MAX_IDLE_BYTES (1 << 20)

#define FREE_POLLS 16

/* How often a wait looks whether the supervisor has given the engine up. */
#define LOOK_MS 1000

/* The socket's place in the wait set. */
#define SOCKET_EVENT 0

static int			 socket_fd = -1;
static uint64		 engine_nonce;
static bool			 engine_is_gpu;
static WaitEventSet *wait_set;
static bool			 in_exchange;
static WireWriter	 output;
static WireWriter	 input;

/* Held for one exchange only, or an idle backend would keep a dead engine's. */
static int	  staging_fd = -1;
static char	 *staging;
static size_t staging_bytes;

static void
disconnect(void)
{
	if (wait_set != NULL)
		FreeWaitEventSet(wait_set);
	if (socket_fd >= 0)
	{
		close(socket_fd);
		ReleaseExternalFD();
	}
	wait_set = NULL;
	socket_fd = -1;
}

/* "in_order" says that every request has had its reply, and no query is open. */
void
gpuq6_exchange_end(bool in_order)
{
	if (staging != NULL)
		munmap(staging, staging_bytes);
	if (staging_fd >= 0)
		close(staging_fd);
	staging = NULL;
	staging_fd = -1;
	if (!in_order)
		disconnect();
	in_exchange = false;
}

/* The last reply is no longer needed. */
void
gpuq6_trim_buffers(void)
{
	if (input.capacity_bytes > MAX_IDLE_BYTES)
		wire_free(&input);
	if (output.capacity_bytes > MAX_IDLE_BYTES)
		wire_free(&output);
}

static void
release_resources(ResourceReleasePhase phase, bool is_commit, bool is_top_level,
				  void *arg)
{
	if (in_exchange && !is_commit)
		gpuq6_exchange_end(false);
}

static bool
connect_to(const EngineInfo *engine, Error *err)
{
	static bool registered;
	Hello		hello = {engine->nonce};

	if (!registered)
		RegisterResourceReleaseCallback(release_resources, NULL);
	registered = true;

	disconnect();
	if (!AcquireExternalFD())
		return error_set(err, "could not connect to the engine: %s", strerror(errno));
	socket_fd = channel_connect(SOCK_NONBLOCK);
	if (socket_fd < 0)
	{
		ReleaseExternalFD();
		return error_set(err, "could not connect to the engine: %s", strerror(errno));
	}
	engine_nonce = engine->nonce;
	engine_is_gpu = engine->cpu_threads == 0;

	wait_set = create_session_wait_set(3);
	AddWaitEventToSet(wait_set, WL_SOCKET_READABLE, socket_fd, NULL, NULL);
	AddWaitEventToSet(wait_set, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
	AddWaitEventToSet(wait_set, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);

	wire_put(gpuq6_request(MSG_HELLO), &hello, 1);
	return gpuq6_send(err);
}

/* The caller ends the exchange whether or not this succeeds. */
bool
gpuq6_exchange_begin(const EngineInfo *engine, Error *err)
{
	Assert(!in_exchange);
	in_exchange = true;
	if (engine->state != ENGINE_READY)
		return error_set(err, "%s", engine->text);
	return (socket_fd >= 0 && engine_nonce == engine->nonce) || connect_to(engine, err);
}

/*
 * False if it ends for another reason.  An engine that is stuck in the driver may outlive
 * a SIGKILL, so once it has been given up, we shut the connection down for it.
 */
static bool
wait_for_socket(uint32 condition, long timeout_ms, Wait wait)
{
	WaitEvent event = {0};

	ModifyWaitEvent(wait_set, SOCKET_EVENT, condition, NULL);
	(void) WaitEventSetWait(wait_set, timeout_ms, &event, 1, gpuq6_wait_event(wait));
	if (event.events & WL_LATCH_SET)
		ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	if (event.events & condition)
		return true;
	if (gpuq6_engine_as_it_is().nonce != engine_nonce)
		shutdown(socket_fd, SHUT_RDWR);
	return false;
}

static bool
connection_lost(Error *err)
{
	return error_set(err, "the connection to the engine was lost");
}

bool
gpuq6_bad_reply(Error *err)
{
	static uint64 quiet_until_ns;

	if (clock_ns() >= quiet_until_ns)
	{
		quiet_until_ns = clock_ns() + QUIET_LOG_NS;
		ereport(LOG, (errmsg("gpuq6 engine sent a damaged reply"), errhidestmt(true),
					  errhidecontext(true)));
	}
	return error_set(err, "the engine sent a damaged reply");
}

/* Starts the message that gpuq6_send() or gpuq6_call() sends. */
WireWriter *
gpuq6_request(MessageType type)
{
	wire_begin(&output, type);
	return &output;
}

bool
gpuq6_send(Error *err)
{
	if (!wire_end(&output))
		return error_set(err, "out of memory");
	for (size_t done = 0; done < output.size_bytes;)
	{
		ssize_t sent =
			send(socket_fd, output.data + done, output.size_bytes - done, MSG_NOSIGNAL);

		if (sent >= 0)
			done += sent;
		else if (errno == EAGAIN || errno == EINTR)
			wait_for_socket(WL_SOCKET_WRITEABLE, LOOK_MS, WAIT_ENGINE);
		else
			return connection_lost(err);
	}
	return true;
}

static bool
receive_at_least(size_t size_bytes, Error *err)
{
	while (input.size_bytes < size_bytes)
	{
		ssize_t received;

		if (!wire_reserve(&input, READ_BYTES))
			return error_set(err, "out of memory");
		wait_for_socket(WL_SOCKET_READABLE, LOOK_MS, WAIT_ENGINE);
		received =
			channel_receive(socket_fd, input.data + input.size_bytes,
							input.capacity_bytes - input.size_bytes, &staging_fd);
		if (received > 0)
			input.size_bytes += received;
		else if (received == 0 || (errno != EAGAIN && errno != EINTR))
			return connection_lost(err);
	}
	return true;
}

/*
 * Not for the cpu device, which needs the core.  After polls in vain it tries less
 * often.
 */
static void
poll_briefly(void)
{
	static uint64 nmisses; /* in a row */
	struct pollfd socket = {.fd = socket_fd, .events = POLLIN};
	uint64		  deadline_ns = clock_ns() + BRIEF_POLL_NS;

	if (nmisses++ >= FREE_POLLS && nmisses % FREE_POLLS != 0)
		return;
	while (poll(&socket, 1, 0) == 0)
	{
		if (clock_ns() > deadline_ns)
			return;
		sched_yield();
	}
	nmisses = 0;
}

static bool
receive_reply(Reply *reply, Error *err)
{
	WireHeader header;

	*reply = (Reply){0};
	input.size_bytes = 0;
	if (!receive_at_least(sizeof(header), err))
		return false;
	header = *(const WireHeader *) input.data;
	if (!wire_header_is_valid(&header))
		return gpuq6_bad_reply(err);
	if (!receive_at_least(header.size_bytes, err))
		return false;
	if (!wire_body_is_intact((const WireHeader *) input.data))
		return gpuq6_bad_reply(err);
	reply->type = header.type;
	reply->body = wire_open((const WireHeader *) input.data);
	return true;
}

/* Sends the request and waits for its reply. */
bool
gpuq6_call(Reply *reply, Error *err)
{
	if (!gpuq6_send(err))
		return false;
	if (engine_is_gpu && ((const WireHeader *) output.data)->type == MSG_QUERY)
		poll_briefly();
	return receive_reply(reply, err);
}

/* Waits for a reply of this type.  Returns its first structure, or NULL. */
const void *
gpuq6_receive(MessageType type, size_t size_bytes, Reply *reply, Error *err)
{
	const void *first;

	if (!receive_reply(reply, err))
		return NULL;
	first = reply->type == type ? wire_take_bytes(&reply->body, size_bytes) : NULL;
	if (first == NULL)
		gpuq6_bad_reply(err);
	return first;
}

/* Sends the request first. */
const void *
gpuq6_call_for(MessageType type, size_t size_bytes, Reply *reply, Error *err)
{
	return gpuq6_send(err) ? gpuq6_receive(type, size_bytes, reply, err) : NULL;
}

static bool
reply_comes_within(long timeout_ms)
{
	uint64 start_ns = clock_ns();

	for (long left_ms = timeout_ms; left_ms > 0;
		 left_ms = timeout_ms - (long) ((clock_ns() - start_ns) / 1000000))
	{
		if (wait_for_socket(WL_SOCKET_READABLE, Min(left_ms, LOOK_MS), WAIT_MEMORY))
			return true;
	}
	return false;
}

/* A whole exchange, after QUERY_CROWDED.  False if there is no room in time. */
bool
gpuq6_await_memory(const EngineInfo *engine, long timeout_ms, Error *err)
{
	const uint64 *is_admitted = NULL;
	Reply		  reply;

	if (gpuq6_exchange_begin(engine, err))
	{
		gpuq6_request(MSG_ADMIT);
		if (gpuq6_send(err) && reply_comes_within(timeout_ms))
			is_admitted = gpuq6_receive(MSG_ADMIT, sizeof(uint64), &reply, err);
	}
	gpuq6_exchange_end(is_admitted != NULL);
	return is_admitted != NULL && *is_admitted;
}

/*
 * Drops sides and reserved memory, between exchanges.  Closing the connection does too.
 */
void
gpuq6_abandon(void)
{
	Error err;

	if (socket_fd < 0)
		return;
	in_exchange = true;
	gpuq6_request(MSG_ABANDON);
	gpuq6_exchange_end(gpuq6_send(&err));
}

/* A whole exchange of one STATUS, LIST or EVICT request, in this database. */
bool
gpuq6_ask(const EngineInfo *engine, MessageType type, Oid relid, Reply *reply,
		  Error *err)
{
	TableKey key = {.file.database = MyDatabaseId, .relation = relid};
	bool	 ok = gpuq6_exchange_begin(engine, err);

	if (ok)
	{
		wire_put(gpuq6_request(type), &key, 1);
		ok = gpuq6_call_for(type, 0, reply, err) != NULL;
	}
	gpuq6_exchange_end(ok);
	return ok;
}

bool
gpuq6_ask_status(const EngineInfo *engine, EngineStatus *status, Error *err)
{
	const EngineStatus *received;
	Reply				reply;

	if (!gpuq6_ask(engine, MSG_STATUS, InvalidOid, &reply, err))
		return false;
	received = wire_take(&reply.body, EngineStatus, 1);
	if (received == NULL)
		return gpuq6_bad_reply(err);
	*status = *received;
	return true;
}

/* The mapping lasts until the exchange ends. */
bool
gpuq6_map_staging(char **memory, size_t *size_bytes, Error *err)
{
	const uint64 *size;
	Reply		  reply;
	void		 *mapping;

	gpuq6_request(MSG_STAGING);
	size = gpuq6_call_for(MSG_STAGING, sizeof(*size), &reply, err);
	if (size == NULL)
		return false;
	mapping = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, staging_fd, 0);
	if (mapping == MAP_FAILED)
		return error_set(err, "could not map the staging memory: %s", strerror(errno));
	*memory = staging = mapping;
	*size_bytes = staging_bytes = *size;
	return true;
}
