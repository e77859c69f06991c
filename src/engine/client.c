/*
 * client.c
 *	  Connections from backends.
 *
 * A connection is watched by the pool, which gives it to one thread at a time,
 * so its state needs no lock.  Reading never blocks.  While its query is held
 * back, it is the journal that gives it to a thread.  A request that is
 * malformed or out of turn closes the connection.
 */
#include "engine/client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/channel.h"
#include "engine/journal.h"
#include "engine/leader.h"
#include "engine/load.h"
#include "engine/report.h"
#include "engine/staging.h"

/* Most requests arrive in one read of this size. */
#define READ_BYTES 16384

/* A larger buffer is not kept for the next request. */
#define MAX_IDLE_BYTES (4 << 20)

typedef struct Client
{
	Watch	   watch;
	Waiter	   waiter;
	Peer	  *peer;
	WireWriter input; /* starts with a message's header */
	bool	   greeted;
	Leader	   leader;
	Loader	   loader;
} Client;

static Hello expected_hello;

/* Given up for a moment when there is no other descriptor. */
static int spare_fd;

/* A backend may still be after the engine before this one. */
static bool
handle_hello(Client *client, const WireHeader *message)
{
	WireReader	 in = wire_open(message);
	const Hello *hello = wire_take(&in, Hello, 1);

	client->greeted = message->type == MSG_HELLO && hello != NULL &&
					  memcmp(hello, &expected_hello, sizeof(Hello)) == 0;
	return client->greeted;
}

static bool
handle_staging(Client *client)
{
	uint64_t   size_bytes = staging_size();
	WireWriter reply = {0};

	wire_begin(&reply, MSG_STAGING);
	wire_put(&reply, &size_bytes, 1);
	peer_send(client->peer, &reply, staging_file());
	return true;
}

static bool
handle_status(Client *client)
{
	EngineStatus status;

	cache_forget_dropped();
	status = cache_status();
	budget_status(&status);
	peer_reply(client->peer, MSG_STATUS, &status, sizeof(status), NULL, 0);
	return true;
}

static bool
handle_evict(Client *client, WireReader *in)
{
	const TableKey *key = wire_take(in, TableKey, 1);

	if (key == NULL)
		return false;
	cache_evict(key);
	device.trim();
	peer_reply(client->peer, MSG_EVICT, NULL, 0, NULL, 0);
	return true;
}

static bool
handle_list(Client *client, WireReader *in)
{
	const TableKey *key = wire_take(in, TableKey, 1);
	WireWriter		reply = {0};

	if (key == NULL)
		return false;
	cache_forget_dropped();
	wire_begin(&reply, MSG_LIST);
	cache_list(key->file.database, &reply);
	peer_send(client->peer, &reply, -1);
	return true;
}

static bool
handle_message(Client *client, const WireHeader *message)
{
	WireReader in = wire_open(message);

	switch (message->type)
	{
		case MSG_HELLO:
			return true;
		case MSG_QUERY:
			return leader_begin(&client->leader, message, client->peer);
		case MSG_FINISH:
			loader_quit(&client->loader);
			return leader_finish(&client->leader);
		case MSG_FETCH:
			return leader_fetch(&client->leader, client->peer);
		case MSG_ABANDON:
			leader_abandon(&client->leader);
			return true;
		case MSG_ADMIT:
			return leader_await(&client->leader, client->peer);
		case MSG_STAGING:
			return handle_staging(client);
		case MSG_NEXT:
			return loader_next(&client->loader, &in, client->peer);
		case MSG_ENCODE:
			return loader_encode(&client->loader, &in, client->peer);
		case MSG_RESERVE:
			return loader_reserve(&client->loader, &in, client->peer);
		case MSG_SUBMIT:
			return loader_submit(&client->loader);
		case MSG_STATUS:
			return handle_status(client);
		case MSG_LIST:
			return handle_list(client, &in);
		case MSG_EVICT:
			return handle_evict(client, &in);
		default:
			return false;
	}
}

static bool
refuse(const char *reason)
{
	report_log(reason);
	return false;
}

/* Handles whole messages while it can, and leaves the rest at the input's start. */
static bool
handle_input(Client *client)
{
	WireWriter *input = &client->input;

	while (input->size_bytes >= sizeof(WireHeader) && client->leader.held_back == NULL)
	{
		const WireHeader *message = (const WireHeader *) input->data;
		size_t			  size_bytes = message->size_bytes;

		if (wire_header_is_valid(message) && input->size_bytes < size_bytes)
			break;
		if (!wire_header_is_valid(message) || !wire_body_is_intact(message))
			return refuse("closing a connection whose request was damaged");
		if (!client->greeted && !handle_hello(client, message))
			return false;
		if (!handle_message(client, message))
			return refuse("closing a connection whose request could not be accepted");
		input->size_bytes -= size_bytes;
		memmove(input->data, input->data + size_bytes, input->size_bytes);
	}
	if (input->size_bytes == 0 && input->capacity_bytes > MAX_IDLE_BYTES)
		wire_free(input);
	return true;
}

static bool
receive_input(Client *client)
{
	WireWriter *input = &client->input;
	ssize_t		received;

	if (!wire_reserve(input, READ_BYTES))
		return false;
	received = recv(client->watch.fd, input->data + input->size_bytes,
					input->capacity_bytes - input->size_bytes, MSG_DONTWAIT);
	if (received > 0)
		input->size_bytes += received;
	return received > 0 || (received < 0 && (errno == EAGAIN || errno == EINTR));
}

static void
client_close(Client *client)
{
	peer_close(client->peer);
	leader_quit(&client->leader);
	loader_quit(&client->loader);
	peer_release(client->peer);
	wire_free(&client->input);
	free(client);
}

static void client_proceed(Task *task);

static void
serve(Client *client)
{
	bool ok = handle_input(client);

	if (client->leader.held_back != NULL)
	{
		task_init(&client->waiter.task, client_proceed);
		client->waiter.position = client->leader.held_back->request.view->position;
		journal_await(&client->waiter);
	}
	else if (!ok || !pool_watch(&client->watch))
		client_close(client);
}

static void
client_proceed(Task *task)
{
	Client *client = container_of(task, Client, waiter.task);

	leader_proceed(&client->leader);
	serve(client);
}

static void
client_ready(Watch *watch)
{
	Client *client = container_of(watch, Client, watch);

	if (receive_input(client))
		serve(client);
	else
		client_close(client);
}

static void
client_open(int fd)
{
	Peer   *peer = peer_create(fd);
	Client *client = peer != NULL ? calloc(1, sizeof(Client)) : NULL;

	if (client == NULL)
	{
		peer_release(peer);
		return;
	}
	client->peer = peer;
	client->watch = (Watch){.ready = client_ready, .fd = fd};
	if (!pool_watch(&client->watch))
		client_close(client);
}

/* A backend that stayed in the queue would wait until another had left. */
static void
turn_away(int listener_fd)
{
	Error err;

	error_format(&err, "could not accept a connection: %s", strerror(errno));
	report_log(err.message);
	close(spare_fd);
	close(accept4(listener_fd, NULL, NULL, SOCK_CLOEXEC));
	spare_fd = fcntl(listener_fd, F_DUPFD_CLOEXEC, 0);
	if (spare_fd < 0)
		report_and_exit(REPORT_FAILED, err.message);
}

static void
listener_ready(Watch *watch)
{
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
		turn_away(watch->fd);
	if (!pool_watch(watch))
		report_and_exit(REPORT_FAILED, "could not wait for connections");
	if (fd >= 0)
		client_open(fd);
}

/* Accepts backends that say the same hello. */
bool
clients_listen(const Hello *hello, Error *err)
{
	static Watch listener = {.ready = listener_ready};

	expected_hello = *hello;
	listener.fd = channel_listen();
	if (listener.fd < 0 || (spare_fd = fcntl(listener.fd, F_DUPFD_CLOEXEC, 0)) < 0 ||
		!pool_watch(&listener))
		return error_set(err, "could not listen on \"" ENGINE_SOCKET "\": %s",
						 strerror(errno));
	return true;
}
