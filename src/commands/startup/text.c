#include "commands/startup/causes.h"
#include "model/nativeaot.h"
#include "render/frame_names.h"
#include "render/names.h"
#include "render/trace_text.h"

enum {
	MODULES_SHOWN = 5
};

static const char *const meanings[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN] = "the trace and the images do not tell",
	[CAUSE_MODULE_NOT_PRECOMPILED] = "the module has only IL",
	[CAUSE_MODULE_REJECTED] = "the module's precompiled code is not used",
	[CAUSE_GENERIC_INSTANTIATION] = "no image has this instantiation",
	[CAUSE_BODY_REJECTED] = "the runtime refused the precompiled body",
	[CAUSE_AGGRESSIVE_OPTIMIZATION] = "the attribute rules out precompiling",
	[CAUSE_NOT_COMPILED] = "Crossgen2 leaves such a method out",
	[CAUSE_INTEROP_STUB] = "marshalling code, made at run time",
	[CAUSE_DYNAMIC] = "the IL was emitted at run time",
};

const char *cause_meaning(enum jit_cause cause)
{
	return meanings[cause];
}

static struct brief samples_text(const struct startup_process *process, struct sample_tally samples)
{
	const struct trace *trace = process->window.selection->trace;
	return weight_text(trace, shown_weight(trace, samples.samples, samples.weight));
}

// "12 methods, 40 samples".
static void add_cost(struct text *text, const struct startup_process *process,
		     const struct jit_cost *cost)
{
	text_add(text, counted(cost->methods, "method").text);
	if (process->sampled)
		text_printf(text, ", %s", samples_text(process, cost->samples).text);
	else if (cost->timed)
		text_printf(text, ", %s", duration((double)cost->jit_ns).text);
}

// Samples, their weight where that varies, and JIT time.
static void cost_cells(struct page *page, const struct startup_process *process,
		       const struct jit_cost *cost)
{
	if (process->sampled) {
		table_text(page, commas(cost->samples.samples).text);
		table_text(
			page,
			weight_cell(process->window.selection->trace, cost->samples.weight).text);
	} else {
		table_empty_cells(page, 2);
	}
	table_text(page, cost->timed ? duration((double)cost->jit_ns).text : "");
}

static void add_times(struct text *text, const struct startup_process *process)
{
	const struct jitted_window *window = &process->window;
	const struct trace *trace = window->selection->trace;
	if (window->selection->options->benchmark)
		text_add(text, " in measured iterations");
	if (window->span.from_ns != TIME_DAWN)
		text_printf(text, " from %.1f ms", trace_ms(trace, window->span.from_ns));
	if (window->span.until_ns != TIME_NEVER && process->end_ns != TIME_UNKNOWN)
		text_printf(text, " up to %.1f ms", trace_ms(trace, process->end_ns));
	if (window->until && window->until->versions->load_ns == process->end_ns) {
		text_add(text, ", when ");
		text_add_method(text, window->until);
		text_add(text, " was first used");
	}
}

void text_add_startup_answer(struct text *text, const struct startup_process *process)
{
	const struct selection_options *options = process->window.selection->options;
	const struct jit_cost *total = &process->total;
	if (process_is_nativeaot(process->profile->process)) {
		text_add(text, "No method was jitted: NativeAOT has no JIT.");
		return;
	}
	const char *matching = options->method || options->module ? "matching " : "";
	if (total->methods)
		text_printf(text, "%s%s %s%s jitted", process->incomplete ? "At least " : "",
			    commas(total->methods).text, matching,
			    total->methods == 1 ? "method was" : "methods were");
	else
		text_printf(text, "No %smethod %s jitted", matching,
			    process->incomplete ? "is known to have been" : "was");
	add_times(text, process);
	text_add(text, ".");
	if (process->sampled && total->methods)
		text_printf(text, " That took %s, %s of the process's.",
			    samples_text(process, total->samples).text,
			    percent(total->samples.weight, process->samples.weight).text);
	else if (total->timed)
		text_printf(text, " That took %s.", duration((double)total->jit_ns).text);
	if (process->causes.count > 1)
		text_printf(text, " The %s cause is %s.", total->timed ? "costliest" : "commonest",
			    jit_cause_name(process->causes.items[0].cause));
}

void text_add_startup_left_out(struct text *text, const struct startup_process *process)
{
	if (process->tracing.methods) {
		text_add(text, "Left out, as only tracing needed them: ");
		add_cost(text, process, &process->tracing);
		text_add(text, ". ");
	}
	if (process->unselected)
		text_printf(text, "Not matching: %s.", counted(process->unselected, "method").text);
}

static bool has_selected_module(const struct jitted_window *window)
{
	vec_each(module, &window->process->modules) {
		if (pattern_matches(window->selection->options->module, (*module)->name))
			return true;
	}
	return false;
}

static void page_answer(struct page *page, const struct startup_process *process)
{
	page_paragraph(page, STYLE_STRONG, "%s",
		       page_string(page, text_add_startup_answer, process));
	if (process->incomplete)
		page_paragraph(page, STYLE_WARNING, "The list may be incomplete: %s.",
			       process->incomplete);
	if (process->tracing.methods || process->unselected)
		page_paragraph(page, STYLE_FAINT, "%s",
			       page_string(page, text_add_startup_left_out, process));
	if (process->window.selection->options->method && !process->methods.count)
		page_pattern_hint(page);
	if (process->window.selection->options->module && !has_selected_module(&process->window))
		page_paragraph(page, STYLE_WARNING,
			       "--module matches no module. An assembly's name has no folder and "
			       "no \".dll\".");
}

struct brief cause_share(const struct startup_process *process, const struct jit_cost *cost)
{
	const struct jit_cost *total = &process->total;
	if (total->samples.weight)
		return percent(cost->samples.weight, total->samples.weight);
	return total->jit_ns > 0 ? percent((uint64_t)cost->jit_ns, (uint64_t)total->jit_ns)
				 : percent(cost->methods, total->methods);
}

static void page_causes(struct page *page, const struct startup_process *process)
{
	static const struct column columns[] = {
		{"Share", COLUMN_NUMBER},    {"Samples", COLUMN_NUMBER}, {"Weight", COLUMN_NUMBER},
		{"JIT time", COLUMN_NUMBER}, {"Methods", COLUMN_NUMBER}, {"Cause", COLUMN_TEXT},
		{"Meaning", COLUMN_NOTE}};
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(cause, &process->causes) {
		table_text(page, cause_share(process, &cause->cost).text);
		cost_cells(page, process, &cause->cost);
		table_text(page, commas(cause->cost.methods).text);
		table_text(page, jit_cause_name(cause->cause));
		table_text(page, cause_meaning(cause->cause));
	}
	table_end(page);
}

static void add_modules(struct text *text, const cause_part_list *modules)
{
	for (size_t i = 0; i < MIN(modules->count, MODULES_SHOWN); i++) {
		const struct cause_part *module = &modules->items[i];
		text_printf(text, "%s%s (%s)", i ? ", " : "",
			    module->text ? module->text : "unknown",
			    commas(module->cost.methods).text);
	}
	if (modules->count > MODULES_SHOWN)
		text_printf(text, " and %zu more", modules->count - MODULES_SHOWN);
}

static void add_caller_line(struct text *text, const struct method *caller)
{
	text_add(text, "  called by ");
	text_add_method(text, caller);
}

// Names are long, so in text a caller and a detail each get a line under theirs.
static void method_rows(struct page *page, const struct startup_process *process,
			const struct startup_method *method)
{
	const char *detail = method->jitted->detail;
	cost_cells(page, process, &method->cost);
	table_text(page, page_string(page, text_add_method, method->jitted->method));
	if (page->markdown) {
		table_text(page, method->caller ? page_string(page, text_add_method, method->caller)
						: "");
		table_text(page, detail);
		return;
	}
	if (detail) {
		table_empty_cells(page, 3);
		table_cell(page, "  %s", detail);
	}
	if (method->caller) {
		table_empty_cells(page, 3);
		table_text(page, page_string(page, add_caller_line, method->caller));
	}
}

static void page_cause(struct page *page, const struct startup_process *process,
		       const struct startup_cause *cause, size_t top)
{
	static const struct column columns[] = {
		{"Samples", COLUMN_NUMBER}, {"Weight", COLUMN_NUMBER},	{"JIT time", COLUMN_NUMBER},
		{"Method", COLUMN_NAME},    {"Called by", COLUMN_NAME}, {"Detail", COLUMN_NOTE}};
	page_heading(page, "%s: %s", jit_cause_name(cause->cause),
		     page_string(page, add_cost, process, &cause->cost));
	page_item(page, STYLE_STRONG, "In", "%s", page_string(page, add_modules, &cause->modules));
	vec_each(remedy, &cause->remedies) {
		const char *cost = page_string(page, add_cost, process, &remedy->cost);
		if (remedy->text) {
			page_item(page, STYLE_GOOD, "Try", "for %s:", cost);
			page_advice(page, remedy->text);
		} else if (cause->cause != CAUSE_UNKNOWN) {
			page_item(page, STYLE_FAINT, "No remedy", "is known for %s.", cost);
		}
	}
	table_begin(page, columns, COUNT_OF(columns) - (page->markdown ? 0 : 2));
	for (size_t i = 0; i < MIN(top, cause->methods.count); i++)
		method_rows(page, process, cause->methods.items[i]);
	table_end(page);
	if (top && cause->methods.count > top)
		page_paragraph(page, STYLE_FAINT, "%s more; --top shows them.",
			       commas(cause->methods.count - top).text);
}

static void page_phases(struct page *page, const struct trace *trace, const struct phases *phases)
{
	static const struct column columns[] = {{"Time", COLUMN_NUMBER},
						{"Share", COLUMN_NUMBER},
						{"Phase", COLUMN_TEXT},
						{"Note", COLUMN_NOTE}};
	int64_t whole_ns = phases->span.until_ns - phases->span.from_ns;
	if (!whole_ns)
		return;
	page_heading(page, "Where the time went: %s, from %.1f to %.1f ms",
		     duration((double)whole_ns).text, trace_ms(trace, phases->span.from_ns),
		     trace_ms(trace, phases->span.until_ns));
	table_begin(page, columns, COUNT_OF(columns));
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		int64_t ns = phases->ns[phase];
		table_text(page, ns == TIME_UNKNOWN ? "unknown" : duration((double)ns).text);
		table_text(page, ns == TIME_UNKNOWN
					 ? ""
					 : percent((uint64_t)ns, (uint64_t)whole_ns).text);
		table_text(page, phase_title(phase));
		table_text(page, phases->note[phase]);
	}
	table_end(page);
}

static void page_cpu_time(struct page *page, const struct trace *trace,
			  const struct startup_process *process)
{
	struct span idle = process->idle;
	if (idle.from_ns < idle.until_ns)
		page_paragraph(page, STYLE_PLAIN,
			       "Its samples add up to %s of CPU time. It has none for %s, from "
			       "%.1f to %.1f ms: a wait, or a busy machine.",
			       duration(process->cpu_ns).text,
			       duration((double)(idle.until_ns - idle.from_ns)).text,
			       trace_ms(trace, idle.from_ns), trace_ms(trace, idle.until_ns));
	else if (process->cpu_ns > 0)
		page_paragraph(page, STYLE_PLAIN, "Its samples add up to %s of CPU time.",
			       duration(process->cpu_ns).text);
}

bool finding_bears_on_startup(const struct finding *finding)
{
	static const char *const codes[] = {"jitted_incomplete",
					    "startup_end_unsure",
					    "causes_unknown",
					    "no_jit_callers",
					    "jit_cost_is_wall_time",
					    "image_missing",
					    "image_mismatch",
					    "image_damaged",
					    "image_untested",
					    "image_unverified",
					    "clocks_differ",
					    "file_ignored",
					    "symbol_server_failed",
					    "symbol_server_unreachable",
					    "no_process_ids",
					    "costly_recording",
					    "ended_early"};
	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		if (same_text(finding->code, codes[i]))
			return true;
	}
	return finding_is_a_loss(finding) || finding->id == FINDING_NO_RUNTIME_EVENTS;
}

static void page_own_findings(struct page *page, const struct analysis *analysis,
			      const struct process *process)
{
	bool any = false;
	vec_each(finding, &analysis->findings) {
		if (!finding_concerns(finding, process) || !finding_bears_on_startup(finding))
			continue;
		if (!any)
			page_heading(page, "Findings");
		any = true;
		page_finding(page, finding, !process, true);
	}
}

static void page_other_startups(struct page *page, const struct startup *startup)
{
	static const struct column columns[] = {{"Methods", COLUMN_NUMBER},
						{"Process", COLUMN_NAME}};
	if (startup->processes.count < 2)
		return;
	page_heading(page, "Other processes; choose one with --pid");
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(process, &startup->processes) {
		if (process == startup->primary)
			continue;
		table_text(page, commas(process->total.methods).text);
		table_text(page, page_string(page, text_add_process, process->profile->process));
	}
	table_end(page);
}

void write_startup_page(struct page *page, const struct startup *startup, size_t top)
{
	const struct startup_process *process = startup->primary;
	page_header(page, startup->analysis, process ? process->profile : NULL);
	if (!process) {
		page_paragraph(page, STYLE_STRONG,
			       "No selected process is known to have run .NET.");
	} else if (process_is_nativeaot(process->profile->process)) {
		page_paragraph(page, STYLE_STRONG, "%s",
			       page_string(page, text_add_startup_answer, process));
	} else {
		page_answer(page, process);
		page_causes(page, process);
		page_phases(page, startup->analysis->trace, &process->phases);
		page_cpu_time(page, startup->analysis->trace, process);
		vec_each(cause, &process->causes)
			page_cause(page, process, cause, top);
	}
	page_other_startups(page, startup);
	page_own_findings(page, startup->analysis, process ? process->profile->process : NULL);
}
