/*
 * driver.c
 *	  An engine of one's own: this plays the supervisor and one backend.
 */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/build.h"
#include "common/channel.h"
#include "common/process.h"

#define READ_BYTES 8192

static int received_fd = -1;

void
die(const char *message)
{
	fprintf(stderr, "engine-bench: %s\n", message);
	exit(EXIT_FAILURE);
}

void
driver_send(Driver *driver)
{
	if (!wire_end(&driver->request) ||
		!channel_send(driver->socket_fd, driver->request.data,
					  driver->request.size_bytes, -1))
		die("could not send a request");
}

WireReader
driver_call(Driver *driver, MessageType expected)
{
	WireWriter		 *reply = &driver->reply;
	const WireHeader *header;

	driver_send(driver);
	reply->size_bytes = 0;
	do
	{
		ssize_t received =
			wire_reserve(reply, READ_BYTES)
				? channel_receive(driver->socket_fd, reply->data + reply->size_bytes,
								  READ_BYTES, &received_fd)
				: -1;

		if (received <= 0)
			die("could not receive a reply");
		reply->size_bytes += received;
		header = (const WireHeader *) reply->data;
	} while (reply->size_bytes < sizeof(WireHeader) ||
			 reply->size_bytes < header->size_bytes);

	if (header->type != expected)
		die("the engine sent an unexpected reply");
	return wire_open(header);
}

static void
connect_to_engine(Driver *driver, const Hello *hello)
{
	driver->socket_fd = channel_connect(0);
	wire_begin(&driver->request, MSG_HELLO);
	wire_put(&driver->request, hello, 1);
	driver_send(driver);

	wire_begin(&driver->request, MSG_STAGING);
	driver_call(driver, MSG_STAGING);
	driver->staging = mmap(NULL, driver->staging_bytes, PROT_READ | PROT_WRITE,
						   MAP_SHARED, received_fd, 0);
	if (driver->staging == MAP_FAILED)
		die("could not map the staging memory");
	close(received_fd);
}

void
driver_start(Driver *driver, const char *engine, EngineConfig config)
{
	const char *argv[] = {engine, gpuq6_build, NULL};
	int			sockets[2];
	Report		report;
	Error		err;

	*driver = (Driver){.staging_bytes = config.staging_bytes};
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) < 0)
		die("could not create a socket");
	if (!process_start(argv, (int[]){sockets[1], STDERR_FILENO, STDERR_FILENO},
					   &driver->pid, &err))
		die(err.message);
	close(sockets[1]);
	driver->control_fd = sockets[0];

	if (send(driver->control_fd, &config, sizeof(config), MSG_NOSIGNAL) < 0 ||
		recv(driver->control_fd, &report, sizeof(report), 0) != sizeof(report))
		die("the engine did not start");
	if (report.type != REPORT_READY)
		die(report.text);
	memcpy(driver->device, report.text, sizeof(driver->device));
	connect_to_engine(driver, &config.hello);
}

void
driver_stop(Driver *driver)
{
	munmap(driver->staging, driver->staging_bytes);
	close(driver->socket_fd);
	close(driver->control_fd);
	process_wait(driver->pid);
	wire_free(&driver->request);
	wire_free(&driver->reply);
}
