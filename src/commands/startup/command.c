#include "commands/startup/causes.h"

enum {
	METHODS_SHOWN = 5
};

static struct clrtrace_error *run(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	AUTO(pattern_free) struct pattern *until = NULL;
	TRY(option_method_pattern(invocation, "--until", &until));
	load_with_jit_causes(&request.load);
	TRY(request_open(&request));
	SCOPED(startup_deinit)
	struct startup startup = {.sliced = invocation->format == FORMAT_HTML};
	TRY(startup_init(&startup, request.analysis, until));
	if (invocation->format == FORMAT_JSON) {
		TRY(analysis_find_warm_up(request.analysis));
		write_startup_json(request.out, &startup, request.top);
	} else if (invocation->format == FORMAT_HTML) {
		write_startup_html(request.out, &startup, request.top);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, request.out);
		write_startup_page(&page, &startup, request_top(&request, METHODS_SHOWN));
	}
	return out_commit(request.out);
}

static const struct cli_option options[] = {
	{.name = "until", .value = "RE", .help = "end at the first use of a method that matches"},
	{0},
};

const struct command startup_command = {
	.name = "startup",
	.operands = "TRACE",
	.summary = "what was jitted and why, and where start-up time went",
	.description =
		"Lists each method whose first body came from the JIT, by the reason for which it\n"
		"had no precompiled code. Each cause has its cost, its modules, its costliest\n"
		"methods and what to try. Start-up ends at --to or --until, or with the trace.\n"
		"\n"
		"  clrtrace record --startup -o app.zip -- ./App\n"
		"  clrtrace startup app.zip --until 'Program\\.Serve$'\n"
		"  clrtrace startup app.zip --module '^App$' --top 50\n"
		"  clrtrace startup app.zip -o startup.html\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_ALL,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML,
	.options = options,
	.run = run,
};
