/*
 * guard.h
 *	  Trying what the stock plan might never do, without raising its errors.
 */
#ifndef GPUQ6_GUARD_H
#define GPUQ6_GUARD_H

extern const char *gpuq6_guard_refusal(void);
extern bool		   gpuq6_try(void (*work)(void *context), void *context);

#endif /* GPUQ6_GUARD_H */
