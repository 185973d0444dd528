#include "commands/annotate/annotate.h"
#include "commands/request.h"

enum {
	METHODS_SHOWN = 5
};

static struct clrtrace_error *run(struct invocation *invocation)
{
	if (!option_given(invocation, "method"))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "annotate needs --method, a pattern for the method's name");
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	request.load.facts.il_maps = true;
	request.load.symbolize.all_images = true;
	TRY(request_open(&request));

	AUTO(sources_destroy) struct sources *sources = NULL;
	TRY(sources_create(request.analysis->trace, &request.load.symbolize, &sources));
	bool json = invocation->format == FORMAT_JSON;
	SCOPED(annotation_deinit) struct annotation annotation = {0};
	TRY(annotation_init(&annotation, request.analysis,
			    request_top(&request, json ? SIZE_MAX : METHODS_SHOWN), sources));
	TRY(annotation_add_findings(request.analysis, sources_findings(sources)));

	if (json) {
		write_annotate_json(request.out, request.analysis, &annotation);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, request.out);
		write_annotate_page(&page, request.analysis, &annotation);
	}
	return out_commit(request.out);
}

const struct command annotate_command = {
	.name = "annotate",
	.operands = "TRACE --method RE",
	.summary = "show where inside each version of a method its samples fell",
	.description =
		"Lists self samples by native offset. IL offsets come from the trace or from a\n"
		"ReadyToRun image, and source lines from the portable PDB of the build that ran.\n"
		"EventPipe samples only at safe points; perf and ETW give the true instruction.\n"
		"\n"
		"  clrtrace annotate app.clrtrace.zip --method 'Parser\\.Next$' --images "
		"bin/Release\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_ALL,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN,
	.run = run,
};
