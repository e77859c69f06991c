/*
 * build.h
 *	  Which sources this was built from.
 *
 * An upgrade replaces the files under running processes.  Only those of one build talk
 * to each other, so the protocol needs no care for versions.
 */
#ifndef GPUQ6_BUILD_H
#define GPUQ6_BUILD_H

#define BUILD_NAME_SIZE 16

/* The engine's exit status if its one argument is not the name of its build. */
#define EXIT_OTHER_BUILD 64

extern const char gpuq6_build[BUILD_NAME_SIZE];

#endif /* GPUQ6_BUILD_H */
