/*
 * report.h
 *	  Telling the supervisor, and through it the server log.
 */
#ifndef GPUQ6_REPORT_H
#define GPUQ6_REPORT_H

#include "common/protocol.h"

extern void report_send(const Report *message);
extern void report(ReportType type, uint32_t value, const char *text);

static inline void
report_log(const char *text)
{
	report(REPORT_LOG, 0, text);
}

#endif /* GPUQ6_REPORT_H */
