// What every view for people starts or ends with: the header, and the findings.
#include "render/trace_text.h"
#include "model/nativeaot.h"
#include "profile/benchmark.h"
#include "profile/iterations.h"
#include "render/frame_names.h"
#include "render/names.h"

enum {
	PROCESSES_SHOWN = 8
};

static void add_separator(struct text *text)
{
	text_add(text, text->size ? ", " : "");
}

static void describe_trace(struct text *text, const struct trace *trace)
{
	text_add(text, trace->format->name);
	if (trace->format_version)
		text_printf(text, " %" PRIu32, trace->format_version);
	if (trace->end_ns != TIME_UNKNOWN && trace->end_ns > trace->start_ns)
		text_printf(text, ", %s", duration((double)(trace->end_ns - trace->start_ns)).text);
	text_printf(text, ", %s", counted(trace->event_counts.total, "event").text);
}

static void describe_process(struct text *text, const struct process *process)
{
	const struct runtime *runtime = &process->runtime;
	text_add_process(text, process);
	if (process_is_nativeaot(process))
		text_add(text, ", .NET NativeAOT");
	else if (runtime->present)
		text_printf(text, ", .NET%s %s", runtime->framework ? " Framework" : "",
			    runtime->version ? runtime->version : "of unknown version");
	if (runtime->arch)
		text_printf(text, " on %s", runtime->arch);
}

static void describe_setting(struct text *text, const char *name, enum maybe setting)
{
	if (setting != MAYBE_UNKNOWN)
		text_printf(text, ", %s %s", name, setting == MAYBE_YES ? "on" : "off");
}

static void describe_tiering(struct text *text, const struct tiering *tiering)
{
	text_add(text, tiering_state_name(tiering));
	if (tiering->basis == BASIS_EVENT) {
		text_add(text, " by the runtime's settings event");
		describe_setting(text, "QuickJit", tiering->quick_jit);
		describe_setting(text, "for loops", tiering->quick_jit_for_loops);
		describe_setting(text, "PGO", tiering->tiered_pgo);
		describe_setting(text, "ReadyToRun", tiering->ready_to_run);
		return;
	}
	text_add(text, tiering->basis == BASIS_INFERRED ? " (inferred)" : "");
	for (size_t i = 0; i < MIN(tiering->evidence_count, 2); i++)
		text_printf(text, "%s %s", i ? ";" : ":", tiering->evidence[i]);
}

static void describe_samples(struct text *text, const struct trace *trace,
			     const struct process_profile *profile)
{
	const struct counter *counter = trace->counter;
	static const char *const samplers[] = {"EventPipe", "ETW", "ETW", "perf"};
	if (!counter || !profile->total) {
		text_add(text, "none");
		if (counter && counter->samples)
			text_printf(text, " here, of %s in the whole trace",
				    commas(counter->samples).text);
		return;
	}
	const struct counter_fact *about = &counter->description;
	text_printf(text, "%s from %s", commas(profile->total).text, samplers[counter->sampler]);
	if (counter->sampler != SAMPLER_EVENTPIPE && about->name)
		text_printf(text, " (%s)", about->name);
	if (about->interval_ms > 0)
		text_printf(text, " every %g ms", about->interval_ms);
	else if (about->interval)
		text_printf(text, " every %s", counted(about->interval, "event").text);
	const struct process_weights *weights = &profile->weights;
	if (shown_weight_unit(trace))
		text_printf(text, ", weighing %s", weight_text(trace, weights->total).text);
	text_printf(text, ", %s named", percent(weights->named, weights->total).text);
	if (profile->waiting)
		text_printf(text, ", %s waiting", percent(weights->waiting, weights->total).text);
	if (profile->tracing.samples)
		text_printf(text, "; %s more were the recorder's own work",
			    commas(profile->tracing.samples).text);
	if (counter->idle_samples)
		text_printf(text, "; the machine was idle for %s more",
			    commas(counter->idle_samples).text);
}

static void describe_other_counters(struct text *text, const struct trace *trace)
{
	vec_each(counter, &trace->counters) {
		if (counter == trace->counter || !counter->samples || !counter->description.name)
			continue;
		add_separator(text);
		text_printf(text, "--counter %s (%s)", counter->description.name,
			    counted(counter->samples, "sample").text);
	}
}

static void add_dropped(struct text *text, uint64_t count, const char *noun)
{
	if (count)
		text_printf(text, "%s%s dropped", text->size ? ", " : "",
			    counted(count, noun).text);
}

static void describe_losses(struct text *text, const struct trace *trace)
{
	add_dropped(text, trace_events_lost(trace), "event");
	add_dropped(text, trace->losses[LOSS_BUFFERS_DROPPED].count, "buffer");
	add_dropped(text, trace->losses[LOSS_STACKS_DROPPED].count, "stack");
	if (!trace_is_complete(trace)) {
		add_separator(text);
		text_add(text, trace->losses[LOSS_TRUNCATED].count ? "the trace is cut short"
								   : "the trace is damaged");
	}
	text_add(text, text->size ? "" : "none");
}

static void describe_benchmark(struct text *text, const struct benchmark *benchmark)
{
	text_add_case(text, benchmark_case_of(benchmark));
	text_printf(text, ": %s an operation, over %s", duration(benchmark->ns_per_op).text,
		    counted(benchmark->iterations.count, "iteration").text);
}

void page_header(struct page *page, const struct analysis *analysis,
		 const struct process_profile *profile)
{
	const struct trace *trace = analysis->trace;
	page_heading(page, "%s", trace->path);
	page_field(page, "Trace", "%s", page_string(page, describe_trace, trace));
	if (profile) {
		page_field(page, "Process", "%s",
			   page_string(page, describe_process, profile->process));
		if (profile->process->runtime.present)
			page_field(
				page, "Tiering", "%s",
				process_is_nativeaot(profile->process)
					? "none: NativeAOT has no JIT"
					: page_string(page, describe_tiering, &profile->tiering));
		const struct settings *settings = process_settings(trace, profile->process);
		if (settings && settings->count)
			page_field(page, "Settings", "%s",
				   page_string(page, text_add_settings, settings));
		if (profile->benchmark)
			page_field(page, "Benchmark", "%s",
				   page_string(page, describe_benchmark, profile->benchmark));
		page_field(page, "Samples", "%s",
			   page_string(page, describe_samples, trace, profile));
	}
	if (analysis->selection.options->fold_native)
		page_field(page, "Folded", "native code is charged to its nearest managed caller");
	const char *others = page_string(page, describe_other_counters, trace);
	if (*others)
		page_field(page, "Also", "%s", others);
	page_field(page, "Losses", "%s", page_string(page, describe_losses, trace));
}

void page_losses(struct page *page, const struct trace *trace)
{
	page_paragraph(page, STYLE_WARNING, "Losses: %s.",
		       page_string(page, describe_losses, trace));
}

void page_pattern_hint(struct page *page)
{
	page_paragraph(
		page, STYLE_FAINT,
		"--method is a regular expression over the runtime's spelling, such as "
		"'List.*Int32.*Add$', or a name as it is shown, such as 'List<int>.Add(int)'.");
}

void page_finding(struct page *page, const struct finding *finding, bool with_pid, bool with_remedy)
{
	static const enum style styles[] = {STYLE_BAD, STYLE_WARNING, STYLE_STRONG};
	struct text *label = page_scratch(page);
	text_printf(label, "%s %s", severity_name(finding->severity), finding->code);
	if (with_pid && finding->pid != PID_UNKNOWN)
		text_printf(label, " (pid %" PRIu32 ")", finding->pid);
	text_add_char(label, ':');
	page_item(page, styles[finding->severity], text_string(label), "%s", finding->message);
	if (with_remedy && finding->remedy)
		page_advice(page, finding->remedy);
}

void page_findings(struct page *page, const struct analysis *analysis,
		   const struct process *process)
{
	bool any = false, held_back = false;
	vec_each(finding, &analysis->findings) {
		if (!finding_concerns(finding, process) || !finding_is_for_people(finding))
			continue;
		if (!any)
			page_heading(page, "Findings");
		any = true;
		held_back |= finding->severity == SEVERITY_INFO;
		page_finding(page, finding, !process, finding->severity != SEVERITY_INFO);
	}
	if (held_back)
		page_paragraph(page, STYLE_FAINT, "clrtrace doctor gives the remedy for each.");
}

// What tells processes of one name apart: the benchmark, or the assembly that `dotnet` ran.
static void purpose_cell(struct page *page, const struct process *process)
{
	const char *line = process->command_line;
	SCOPED(arena_deinit) struct arena arena = {0};
	struct benchmark_case measured = {.name = process_first_benchmark(process)};
	out_fail(page->out, benchmark_case_complete(&measured, line, &arena));
	bool hosted = line && process->name && starts_with(process->name, "dotnet");
	const char *end = hosted ? strcasestr(line, ".dll") : NULL, *start = end;
	while (start && start > line && !strchr("/\\ \"", start[-1]))
		start--;
	if (measured.name || !end)
		table_text(page, measured.name ? page_string(page, text_add_case, measured) : NULL);
	else
		table_cell(page, "%.*s.dll", (int)(end - start), start);
}

void page_other_processes(struct page *page, const struct analysis *analysis)
{
	static const struct column columns[] = {
		{"Samples", COLUMN_NUMBER}, {"Weight", COLUMN_NUMBER}, {"Pid", COLUMN_NUMBER},
		{".NET", COLUMN_TEXT},	    {"Process", COLUMN_NAME},  {"Runs", COLUMN_NAME}};
	size_t count = 0, shown = 0;
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(profile, &analysis->profile.processes) {
		const struct process *process = profile->process;
		const struct runtime *runtime = &process->runtime;
		if (profile == analysis->profile.primary || !(profile->total || runtime->present))
			continue;
		if (count++ >= PROCESSES_SHOWN &&
		    (!runtime->present || shown >= (size_t)2 * PROCESSES_SHOWN))
			continue;
		shown++;
		table_text(page, commas(profile->total).text);
		table_text(page, weight_cell(analysis->trace, profile->weights.total).text);
		if (process->pid == PID_UNKNOWN)
			table_cell(page, "?");
		else
			table_cell(page, "%" PRIu32, process->pid);
		table_text(page, runtime->version   ? runtime->version
				 : runtime->present ? "yes"
						    : "");
		table_text(page, process->name);
		purpose_cell(page, process);
	}
	if (shown < count)
		page_heading(page, "Other processes: %zu of %zu; choose one with --pid", shown,
			     count);
	else if (count)
		page_heading(page, "Other processes; choose one with --pid");
	table_end(page);
}
