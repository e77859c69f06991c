/*
 * build.c
 *	  Which sources this was built from.
 */
#include "common/build.h"

const char gpuq6_build[BUILD_NAME_SIZE] = BUILD_NAME;
