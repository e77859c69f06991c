/*
 * report.h
 *	  Telling the supervisor, and through it the server log.
 */
#ifndef GPUQ6_REPORT_H
#define GPUQ6_REPORT_H

#include "common/protocol.h"

extern void			  report_send(const Report *message);
extern void			  report(ReportType type, uint32_t value, const char *text);
extern void			  report_log(const char *text);
extern _Noreturn void report_and_exit(ReportType type, const char *reason);
extern bool			  report_answer_pings(Error *err);

#endif /* GPUQ6_REPORT_H */
