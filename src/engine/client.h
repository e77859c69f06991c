/*
 * client.h
 *	  Connections from backends.
 */
#ifndef GPUQ6_CLIENT_H
#define GPUQ6_CLIENT_H

#include "common/protocol.h"

extern bool clients_listen(const Hello *hello, Error *err);

#endif /* GPUQ6_CLIENT_H */
