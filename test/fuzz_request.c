/*
 * fuzz_request.c
 *	  For libFuzzer: takes a QUERY apart, and generates its kernels' text if it is accepted.
 *
 * The input is the message without its header.  No other request has a structure of its
 * own, beyond strings, which a QUERY has too.
 */
#include <stdlib.h>

#include "codegen/codegen.h"
#include "engine/bounds.h"
#include "engine/request.h"

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

static void
generate(const Request *request, const IrPipeline *pipeline)
{
	static ColumnFormat formats[IR_MAX_SOURCE_COLUMNS];
	static SideStats	sides[IR_MAX_SIDES];
	static Domain		domain;
	static GroupLayout	layout;
	static Variant		variant;
	static char			description[VARIANT_MAX_BYTES];
	bool   has_layout = pipeline->nkeys > 0 || pipeline->sink != IR_SINK_RESULT;
	Inputs inputs = {&request->shape.plan, pipeline, formats, request->array_formats,
					 request->args,		   formats,	 sides};

	for (int i = 0; i < IR_MAX_SOURCE_COLUMNS; i++)
		formats[i] = (ColumnFormat){{.range = {-100, 100000}, .has_nulls = i % 2}, 8};
	if (has_layout)
		domain_derive(&inputs, &domain);
	if (pipeline->sink == IR_SINK_SIDE)
		layout_create_side(&domain, &layout);
	else if (has_layout)
		layout_create(&domain, false, &layout);
	variant_init(&variant, &inputs, has_layout ? &layout : NULL);
	variant_describe(&variant, description);
	free(codegen_source(&variant));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	static Bound  bounds[IR_MAX_COLUMNS];
	Request		  request = {0};
	const IrPlan *plan = &request.shape.plan;
	WireWriter	  out = {0};
	WireHeader	 *message;

	wire_begin(&out, MSG_QUERY);
	wire_put_bytes(&out, data, size_bytes);
	wire_end(&out);

	/* Of the exact size, so that the sanitizer sees a read beyond it. */
	message = memcpy(malloc(out.size_bytes), out.data, out.size_bytes);
	if (!wire_header_is_valid(message) || !wire_body_is_intact(message))
		abort();
	if (request_read(message, &request) && ir_scans(plan))
	{
		bounds_derive(plan, plan->pipelines[0].skip_filter, request.args, bounds);
		for (int i = 0; i < plan->counts.npipelines; i++)
			generate(&request, &plan->pipelines[i]);
	}
	free(request.tables);
	free(message);
	wire_free(&out);
	return 0;
}
