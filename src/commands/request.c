#include "commands/request.h"

#include "commands/terminal.h"

static struct clrtrace_error *no_such_tier(const char *name, size_t size)
{
	SCOPED(text_deinit) struct text names = {0};
	for (enum tier tier = 0; tier < TIER_COUNT; tier++)
		text_printf(&names, "%s%s", tier ? ", " : "", tier_name(tier));
	return error_new(CLRTRACE_ERROR_USAGE, "--tier: '%.*s' is no tier; there are %s", (int)size,
			 name, text_string(&names));
}

static struct clrtrace_error *parse_tiers(const char *list, uint32_t *tiers)
{
	while (list) {
		list += strspn(list, " ");
		size_t size = strcspn(list, ",");
		const char *next = list[size] ? list + size + 1 : NULL;
		while (size && list[size - 1] == ' ')
			size--;
		enum tier tier = tier_from_name(list, size);
		if (tier == TIER_COUNT)
			return no_such_tier(list, size);
		*tiers |= 1U << tier;
		list = next;
	}
	return NULL;
}

static struct clrtrace_error *parse_selection(const struct invocation *invocation,
					      struct selection_options *options)
{
	TRY(option_method_pattern(invocation, "--method", &options->method));
	TRY(option_pattern(invocation, "--module", &options->module));
	TRY(option_pattern(invocation, "--process", &options->process));
	TRY(parse_tiers(option_text(invocation, "tier"), &options->tiers));
	uint64_t pid = 0;
	TRY(option_uint(invocation, "pid", PID_KERNEL - 1, &pid));
	AUTO(clrtrace_error_free)
	struct clrtrace_error *no_number =
		option_uint(invocation, "thread", UINT64_MAX, &options->tid);
	options->thread_name = no_number ? option_text(invocation, "thread") : NULL;
	TRY(option_real(invocation, "from", &options->from_ms));
	TRY(option_real(invocation, "to", &options->to_ms));
	options->pid = (uint32_t)pid;
	options->has_pid = option_given(invocation, "pid");
	options->has_tid = option_given(invocation, "thread");
	options->has_from = option_given(invocation, "from");
	options->has_to = option_given(invocation, "to");
	const char *cases = option_text(invocation, "case");
	if (cases)
		TRY(case_pattern_compile("--case", cases, &options->benchmark_case));
	options->benchmark = cases || option_given(invocation, "benchmark");
	options->fold_native = option_given(invocation, "fold-native");
	if (options->from_ms < 0 || options->to_ms < 0)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--from and --to count milliseconds from the start of the trace, "
				 "and cannot be negative");
	if (options->has_to && options->from_ms > options->to_ms)
		return error_new(CLRTRACE_ERROR_USAGE, "--from is later than --to");
	return NULL;
}

struct clrtrace_error *request_init(struct request *request, struct invocation *invocation)
{
	request->invocation = invocation;
	TRY(parse_selection(invocation, &request->selection));
	uint64_t top = SIZE_MAX;
	TRY(option_uint(invocation, "top", SIZE_MAX - 1, &top));
	request->top = (size_t)top;

	TRY(option_list(invocation, "with", &request->with));
	TRY(option_list(invocation, "images", &request->images));
	struct load_options *load = &request->load;
	load->input.with = request->with.items;
	load->input.with_count = request->with.count;
	load->counter = option_text(invocation, "counter");
	load->symbolize = (struct symbolize_options){
		.no_images = option_given(invocation, "no-images"),
		.images = request->images.items,
		.image_count = request->images.count,
		.symbol_server = option_text(invocation, "symbol-server"),
	};
	if (load->symbolize.no_images && load->symbolize.symbol_server)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--no-images and --symbol-server contradict each other");
	return NULL;
}

void request_keep_code(struct request *request)
{
	request->load.facts.code = true;
	request->load.symbolize.kept_images = &request->kept_images;
}

void request_deinit(struct request *request)
{
	image_cache_deinit(&request->kept_images);
	analysis_destroy(request->analysis);
	out_close(request->out);
	vec_free(&request->with);
	vec_free(&request->images);
	selection_options_deinit(&request->selection);
}

struct clrtrace_error *request_trace(struct request *request, const char *path,
				     struct trace **trace)
{
	struct invocation *invocation = request->invocation;
	bool quiet = option_given(invocation, "quiet") || request->load.facts.list;
	SCOPED(progress_end) struct progress progress = progress_begin(quiet);
	struct load_options load = request->load;
	load.input.path = path;
	load.input.progress = progress_update;
	load.input.progress_context = &progress;
	TRY(trace_load(&load, trace));
	if (option_given(invocation, "strict") && trace_has_losses(*trace) &&
	    invocation->status == EXIT_DONE) {
		invocation->status = EXIT_CANNOT_TELL;
		progress_end(&progress);
		invocation_warn(invocation, "%s: --strict: data was cut, damaged or dropped", path);
	}
	return NULL;
}

struct clrtrace_error *request_open(struct request *request)
{
	if (!request->out)
		TRY(invocation_open_output(request->invocation, &request->out));
	struct trace *trace = NULL;
	TRY(request_trace(request, request->invocation->operands.items[0], &trace));
	return analysis_create(trace, &request->selection, &request->analysis);
}

void request_warn_of_losses(const struct request *request)
{
	vec_each(finding, &request->analysis->findings) {
		if (finding_is_a_loss(finding))
			invocation_warn(request->invocation, "%s: %s", finding->code,
					finding->message);
	}
}
