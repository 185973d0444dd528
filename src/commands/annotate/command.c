#include "commands/annotate/version_pair.h"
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
	const char *versions = option_text(invocation, "versions");
	struct version_choice choices[2];
	if (versions)
		TRY(parse_version_choices(versions, choices));
	bool with_assembly = versions || option_given(invocation, "asm");
	if (!with_assembly && option_given(invocation, "unfold"))
		return error_new(CLRTRACE_ERROR_USAGE, "--unfold needs --asm");
	request.load.facts.code = with_assembly;
	request.load.facts.il_maps = true;
	request.load.symbolize.all_images = true;
	TRY(request_open(&request));

	AUTO(sources_destroy) struct sources *sources = NULL;
	TRY(sources_create(request.analysis->trace, &request.load.symbolize, &sources));
	AUTO(callees_destroy) struct callees *callees = NULL;
	bool json = invocation->format == FORMAT_JSON;
	if (json)
		TRY(analysis_include_tracing(request.analysis));
	SCOPED(annotation_deinit) struct annotation annotation = {0};
	TRY(annotation_init(&annotation, request.analysis,
			    request_top(&request, json ? SIZE_MAX : METHODS_SHOWN), sources));
	if (with_assembly) {
		TRY(callees_create(request.analysis->trace, &request.load.symbolize, sources,
				   &callees));
		TRY(annotation_add_assembly(&annotation, request.analysis, sources, callees));
		annotation.unfolded = option_given(invocation, "unfold") || !annotation.sampled;
	}
	if (versions)
		TRY(annotation_pair_versions(&annotation, choices, &request.analysis->arena));
	TRY(annotation_add_findings(request.analysis, sources_findings(sources)));

	if (json) {
		write_annotate_json(request.out, request.analysis, &annotation);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, request.out);
		write_annotate_page(&page, request.analysis, &annotation);
	}
	return out_commit(request.out);
}

static const struct cli_option options[] = {
	{"asm", NULL, "list the instructions, with their samples and what they call", 0,
	 ARITY_ONCE},
	{"unfold", NULL, "with --asm, also list the blocks that have next to no samples", 0,
	 ARITY_ONCE},
	{"versions", "A,B", "align the instructions of two versions, such as ReadyToRun,Tier1", 0,
	 ARITY_ONCE},
	{0},
};

const struct command annotate_command = {
	.name = "annotate",
	.operands = "TRACE --method RE",
	.summary = "show where inside each version of a method its samples fell",
	.description =
		"Lists self samples by native offset. IL offsets come from the trace or from a\n"
		"ReadyToRun image, and source lines from the portable PDB of the build that ran.\n"
		"EventPipe samples only at safe points; perf and ETW give the true instruction.\n"
		"--asm takes precompiled code from its image, and jitted code from `record "
		"--code`.\n"
		"\n"
		"  clrtrace annotate app.clrtrace.zip --method 'Parser\\.Next$' --images "
		"bin/Release\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_ALL,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN,
	.options = options,
	.run = run,
};
