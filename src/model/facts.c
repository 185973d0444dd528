// Takes facts in. Nothing is interpreted until they are linked.
#include "base/limits.h"
#include "model/link/store.h"
#include "model/sample_log.h"
#include "model/stacks.h"

struct clrtrace_error *facts_create(const char *path, const struct facts_options *options,
				    struct facts **facts)
{
	AUTO(facts_destroy) struct facts *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	made->options = options ? *options : (struct facts_options){0};
	made->list_start_ns = TIME_UNKNOWN;
	struct trace *trace = made->trace = calloc(1, sizeof(*trace));
	TRY_ALLOC(trace);
	trace->path = path;
	trace->kernel = (struct process){.index = ID_NONE, .pid = PID_KERNEL, .live = SPAN_ALWAYS};
	TRY(trace_intern(trace, &trace->path));
	TRY(vec_push(&trace->locations,
		     (struct location){.reason = UNRESOLVED_UNKNOWN_CODE, .area = AREA_UNKNOWN}));
	TRY(vec_push(&trace->locations,
		     (struct location){.reason = UNRESOLVED_NO_SYMBOL, .area = AREA_KERNEL}));
	TRY(stacks_create(&trace->stacks));
	*facts = TAKE(made);
	return NULL;
}

void facts_destroy(struct facts *facts)
{
	if (!facts)
		return;
	trace_destroy(facts->trace);
	clrtrace_error_free(facts->error);
	idmap_deinit(&facts->event_stack_ids);
	idmap_deinit(&facts->pid_aliases);
	idmap_deinit(&facts->first_mentions);
	idmap_deinit(&facts->wrappers);
	vec_free(&facts->processes);
	vec_free(&facts->threads);
	vec_free(&facts->mappings);
	vec_free(&facts->symbols);
	vec_free(&facts->code);
	vec_free(&facts->inlined);
	vec_free(&facts->intervals);
	vec_free(&facts->ids);
	idmap_deinit(&facts->id_notes);
	arena_deinit(&facts->id_arguments);
	vec_free(&facts->modules);
	vec_free(&facts->assemblies);
	vec_free(&facts->runtimes);
	vec_free(&facts->markers);
	vec_free(&facts->gaps);
	free(facts);
}

void facts_fail(struct facts *facts, struct clrtrace_error *error)
{
	error_keep(&facts->error, error);
}

struct clrtrace_error *facts_check(struct facts *facts)
{
	if (!facts->error)
		return interrupt_check();
	// The failure stays, so that it is not lost if a reader turns this copy into a loss.
	if (facts->error->code == CLRTRACE_ERROR_LIMIT)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: %s", facts->trace->path,
				 facts->error->message);
	return error_new(facts->error->code, "%s", facts->error->message);
}

bool facts_hold_a_trace(const struct facts *facts)
{
	return facts->trace->parts.count || facts->symbols.count;
}

static void intern(struct facts *facts, const char **text)
{
	facts_fail(facts, trace_intern(facts->trace, text));
}

// For names and paths, where producers write "" for unknown.
static const char *unless_empty(const char *text)
{
	return text && *text ? text : NULL;
}

static void intern_unless_empty(struct facts *facts, const char **text)
{
	*text = unless_empty(*text);
	intern(facts, text);
}

static void intern_name(struct facts *facts, struct method_name *name)
{
	name->method = unless_empty(name->method);
	name->signature = unless_empty(name->signature);
	facts_fail(facts, trace_intern_name(facts->trace, name));
}

static void clamp_known_time(int64_t *time_ns)
{
	if (*time_ns != TIME_UNKNOWN)
		*time_ns = time_clamp(*time_ns);
}

#define KEEP(facts, list, ...) \
	facts_fail(facts, (facts)->error ? NULL : vec_push(list, __VA_ARGS__))

void facts_part(struct facts *facts, const struct part_fact *part)
{
	struct part_fact copy = *part;
	intern(facts, &copy.name);
	intern_unless_empty(facts, &copy.arch);
	clamp_known_time(&copy.start_ns);
	clamp_known_time(&copy.end_ns);
	if (copy.name == facts->lossy_file)
		memcpy(copy.losses, facts->file_losses, sizeof(copy.losses));
	memset(facts->file_losses, 0, sizeof(facts->file_losses));
	KEEP(facts, &facts->trace->parts, copy);
}

size_t facts_part_count(const struct facts *facts)
{
	return facts->trace->parts.count;
}

void facts_wrapper(struct facts *facts, const char *name, const struct format_traits *format)
{
	size_t size = folder_size(name, strlen(name));
	facts_fail(facts, idmap_put(&facts->wrappers, hash_bytes(name, size), 0));
	if (format)
		facts->trace->format = format;
}

void facts_recorder(struct facts *facts, enum recorder recorder)
{
	facts->trace->recorder = recorder;
}

void facts_attachment(struct facts *facts, struct file *file)
{
	KEEP(facts, &facts->trace->attachments, file);
	if (facts->error)
		file_close(file);
}

static void count_file_loss(struct facts *facts, enum loss kind, uint64_t count, const char *file)
{
	if (!same_text(file, facts->lossy_file)) {
		facts->lossy_file = file;
		intern(facts, &facts->lossy_file);
		memset(facts->file_losses, 0, sizeof(facts->file_losses));
	}
	facts->file_losses[kind] = add_saturating(facts->file_losses[kind], count);
}

void facts_loss(struct facts *facts, enum loss kind, uint64_t count, const char *file,
		uint64_t offset, const char *cause, ...)
{
	struct loss_tally *tally = &facts->trace->losses[kind];
	tally->count = add_saturating(tally->count, count);
	count_file_loss(facts, kind, count, file);
	if (!count || tally->reports++ >= LOSS_CAUSES_KEPT)
		return;
	SCOPED(text_deinit) struct text text = {0};
	if (file)
		text_printf(&text, "%s: ", file);
	if (offset != OFFSET_NONE)
		text_printf(&text, "at offset %" PRIu64 ": ", offset);
	va_list arguments;
	va_start(arguments, cause);
	text_vprintf(&text, cause, arguments);
	va_end(arguments);
	facts_fail(facts, text_check(&text));
	tally->causes[tally->reports - 1] = text_string(&text);
	intern(facts, &tally->causes[tally->reports - 1]);
}

void facts_gap(struct facts *facts, struct gap_fact gap)
{
	// A damaged time can put the ends in the wrong order.
	gap.span = (struct span){MIN(gap.span.from_ns, gap.span.until_ns),
				 MAX(gap.span.from_ns, gap.span.until_ns)};
	if (facts->gaps.count < LIMIT_GAPS) {
		KEEP(facts, &facts->gaps, gap);
		return;
	}
	struct gap_fact *rest = vec_last(&facts->gaps);
	*rest = gap_in_all(rest->hides | gap.hides,
			   (struct span){MIN(rest->span.from_ns, gap.span.from_ns),
					 MAX(rest->span.until_ns, gap.span.until_ns)});
}

void facts_raise(struct facts *facts, enum finding_id id, const char *message, ...)
{
	va_list arguments;
	va_start(arguments, message);
	facts_fail(facts, findings_add(&facts->trace->findings, &facts->trace->arena, PID_UNKNOWN,
				       id, message, arguments));
	va_end(arguments);
}

void facts_count_events(struct facts *facts, const char *key, uint64_t count)
{
	intern(facts, &key);
	if (!facts->error && count)
		facts_fail(facts, event_tally_add(&facts->trace->event_counts, key, count));
}

bool facts_listing(const struct facts *facts)
{
	return facts->options.list;
}

void facts_list_start(struct facts *facts, int64_t start_ns)
{
	if (facts->list_start_ns == TIME_UNKNOWN)
		facts->list_start_ns = start_ns;
}

void facts_list_event(struct facts *facts, const struct event *event)
{
	facts_list_start(facts, event->at.time_ns);
	if (facts->options.list && !facts->error)
		facts_fail(facts, facts->options.list(facts->options.list_context, event,
						      facts->list_start_ns));
}

void facts_process(struct facts *facts, const struct process_fact *process)
{
	struct process_fact copy = *process;
	intern_unless_empty(facts, &copy.name);
	intern_unless_empty(facts, &copy.command_line);
	intern_unless_empty(facts, &copy.arch);
	clamp_known_time(&copy.time_ns);
	if (copy.pid != PID_KERNEL)
		KEEP(facts, &facts->processes, copy);
}

void facts_thread(struct facts *facts, const struct thread_fact *thread)
{
	struct thread_fact copy = *thread;
	intern_unless_empty(facts, &copy.name);
	clamp_known_time(&copy.at.time_ns);
	// Without a process it gives only a name.
	if (copy.at.pid < PID_KERNEL || (copy.at.pid == PID_UNKNOWN && copy.name))
		KEEP(facts, &facts->threads, copy);
}

void facts_pid_alias(struct facts *facts, uint32_t inner, uint32_t outer)
{
	if (outer < PID_KERNEL && inner < PID_KERNEL)
		facts_fail(facts, idmap_put(&facts->pid_aliases, inner, outer));
}

void facts_mapping(struct facts *facts, const struct mapping_fact *mapping)
{
	struct mapping_fact copy = *mapping;
	intern_unless_empty(facts, &copy.path);
	intern_unless_empty(facts, &copy.identity.il_pdb.path);
	intern_unless_empty(facts, &copy.identity.native_pdb.path);
	clamp_known_time(&copy.time_ns);
	if (facts->mappings.count == LIMIT_MAPPING_EVENTS && !facts->error)
		facts_fail(facts, error_new(CLRTRACE_ERROR_LIMIT,
					    "%s: is past the limit of %d events about mappings",
					    facts->trace->path, LIMIT_MAPPING_EVENTS));
	KEEP(facts, &facts->mappings, copy);
}

void facts_symbol(struct facts *facts, const struct symbol_fact *symbol)
{
	struct symbol_fact copy = *symbol;
	intern_unless_empty(facts, &copy.name);
	clamp_known_time(&copy.time_ns);
	if (copy.code) {
		copy.code = arena_copy(&facts->trace->arena, copy.code, copy.size);
		if (!copy.code)
			facts_fail(facts, error_no_memory());
	}
	if (copy.name)
		KEEP(facts, &facts->symbols, copy);
}

counter_id facts_counter(struct facts *facts, enum sampler sampler, uint64_t number)
{
	struct trace *trace = facts->trace;
	for (counter_id id = 0; id < trace->counters.count; id++) {
		if (trace->counters.items[id].sampler == sampler &&
		    trace->counters.items[id].number == number)
			return id;
	}
	if (trace->counters.count == LIMIT_COUNTERS)
		facts_fail(facts,
			   error_new(CLRTRACE_ERROR_LIMIT,
				     "is past the limit of %d sources of samples", LIMIT_COUNTERS));
	struct counter counter = {
		.sampler = sampler, .number = number, .log = calloc(1, sizeof(*counter.log))};
	facts_fail(facts, counter.log ? NULL : error_no_memory());
	KEEP(facts, &trace->counters, counter);
	if (!facts->error)
		return (counter_id)trace->counters.count - 1;
	free(counter.log);
	return 0;
}

void facts_describe_counter(struct facts *facts, counter_id counter,
			    const struct counter_fact *description)
{
	struct counter_fact copy = *description;
	intern_unless_empty(facts, &copy.name);
	intern_unless_empty(facts, &copy.weight_unit);
	if (!facts->error)
		facts->trace->counters.items[counter].description = copy;
}

void facts_stacks(struct facts *facts, const struct raw_stack *stacks, size_t count,
		  unsigned pointer_size, stack_id *ids)
{
	if (!facts->error)
		facts->error =
			stacks_intern(facts->trace->stacks, stacks, count, pointer_size, ids);
	if (UNLIKELY(facts->error))
		memset(ids, STACK_NONE, count * sizeof(*ids));
}

stack_id facts_stack(struct facts *facts, const void *frames, size_t depth, unsigned pointer_size)
{
	stack_id id = STACK_NONE;
	if (depth)
		facts_stacks(facts, &(struct raw_stack){frames, depth}, 1, pointer_size, &id);
	return id;
}

void facts_sample(struct facts *facts, const struct sample_fact *sample)
{
	if (!facts->error)
		facts->error = sample_log_append(facts->trace->counters.items[sample->counter].log,
						 sample);
}

void facts_idle_samples(struct facts *facts, counter_id counter, uint64_t count)
{
	if (!facts->error)
		facts->trace->counters.items[counter].idle_samples += count;
}

static void give_to_compilation(struct facts *facts, struct origin at, stack_id stack)
{
	struct code_note *note = facts->code.count ? vec_last(&facts->code) : NULL;
	if (note && note->kind == NOTE_COMPILE_BEGAN && note->stack == STACK_NONE &&
	    note->code.at.time_ns == at.time_ns && note->code.at.pid == at.pid &&
	    note->code.at.tid == at.tid)
		note->stack = stack;
}

void facts_event_stack(struct facts *facts, struct origin at, stack_id stack)
{
	struct trace *trace = facts->trace;
	if (facts->error || stack == STACK_NONE)
		return;
	if (facts->options.startup)
		give_to_compilation(facts, at, stack);
	int64_t time_ns = time_clamp(at.time_ns);
	uint32_t known = idmap_get(&facts->event_stack_ids, idmap_pair(at.pid, stack));
	if (known != ID_NONE) {
		struct event_stack *event_stack = &trace->event_stacks.items[known];
		event_stack->first_ns = MIN(event_stack->first_ns, time_ns);
		event_stack->last_ns = MAX(event_stack->last_ns, time_ns);
		return;
	}
	facts_fail(facts, idmap_put(&facts->event_stack_ids, idmap_pair(at.pid, stack),
				    (uint32_t)trace->event_stacks.count));
	KEEP(facts, &trace->event_stacks, (struct event_stack){at.pid, stack, time_ns, time_ns});
}

// The runtime's facts always have a real time and belong to a process.
static struct origin runtime_origin(struct origin at)
{
	return (struct origin){time_clamp(at.time_ns), at.pid == PID_KERNEL ? PID_UNKNOWN : at.pid,
			       at.tid};
}

void facts_code(struct facts *facts, const struct code_fact *code)
{
	struct code_note note = {.code = *code, .kind = NOTE_CODE};
	note.code.at = runtime_origin(code->at);
	intern_name(facts, &note.code.name);
	KEEP(facts, &facts->code, note);
}

void facts_compile_began(struct facts *facts, struct origin at, uint64_t method_id,
			 uint32_t il_size)
{
	KEEP(facts, &facts->code,
	     (struct code_note){
		     .code = {.at = runtime_origin(at), .method_id = method_id, .size = il_size},
		     .kind = NOTE_COMPILE_BEGAN});
}

void facts_inlining(struct facts *facts, struct origin at, const struct inlining *inlining)
{
	struct inlined_note note = {runtime_origin(at), *inlining, facts->inlined.count};
	intern(facts, &note.inlining.refusal);
	intern_name(facts, &note.inlining.inliner);
	// What was inlined is worth keeping even so, and writers expect every method to have a
	// name.
	if (!note.inlining.inliner.method) {
		note.inlining.inliner.method = "";
		intern(facts, &note.inlining.inliner.method);
	}
	intern_name(facts, &note.inlining.inlinee);
	if (note.inlining.inlinee.method)
		KEEP(facts, &facts->inlined, note);
}

bool facts_want_code(const struct facts *facts)
{
	return facts->options.code;
}

bool facts_want_il_maps(const struct facts *facts)
{
	return facts->options.il_maps;
}

static int compare_il_mappings(const void *first, const void *second)
{
	const struct il_mapping *a = first, *b = second;
	ORDER_BY(a->native_offset, b->native_offset);
	return COMPARE(a->il_offset, b->il_offset);
}

void facts_il_map(struct facts *facts, struct origin at, uint64_t method_id, bool comes_first,
		  const struct il_mapping *entries, size_t count)
{
	struct il_mapping *copy =
		arena_copy(&facts->trace->arena, entries, count * sizeof(*entries));
	if (!copy) {
		facts_fail(facts, error_no_memory());
		return;
	}
	qsort(copy, count, sizeof(*copy), compare_il_mappings);
	KEEP(facts, &facts->code,
	     (struct code_note){.code = {.at = runtime_origin(at),
					 .method_id = method_id,
					 .size = (uint32_t)count},
				.kind = comes_first ? NOTE_IL_MAP_BEFORE : NOTE_IL_MAP_AFTER,
				.il_map = copy});
}

bool facts_want_startup(const struct facts *facts)
{
	return facts->options.startup;
}

void facts_interval(struct facts *facts, const struct interval_fact *interval)
{
	if (!facts->options.startup)
		return;
	struct interval_fact copy = *interval;
	copy.at = runtime_origin(copy.at);
	intern_unless_empty(facts, &copy.name);
	intern_unless_empty(facts, &copy.path);
	KEEP(facts, &facts->intervals, copy);
	if (copy.kind == INTERVAL_LOOKUP && copy.stop && !copy.succeeded)
		KEEP(facts, &facts->code,
		     (struct code_note){.code = {.at = copy.at, .method_id = copy.id},
					.kind = NOTE_LOOKUP_MISSED});
}

void facts_il_stub(struct facts *facts, struct origin at, uint64_t method_id,
		   const struct il_stub *stub)
{
	if (!facts->options.startup)
		return;
	struct il_stub *copy = arena_copy(&facts->trace->arena, stub, sizeof(*stub));
	if (!copy) {
		facts_fail(facts, error_no_memory());
		return;
	}
	intern_name(facts, &copy->target);
	KEEP(facts, &facts->code,
	     (struct code_note){.code = {.at = runtime_origin(at), .method_id = method_id},
				.kind = NOTE_IL_STUB,
				.il_stub = copy});
}

void facts_module(struct facts *facts, const struct module_fact *module)
{
	struct module_fact copy = *module;
	copy.at = runtime_origin(copy.at);
	intern_unless_empty(facts, &copy.path);
	intern_unless_empty(facts, &copy.native_path);
	intern_unless_empty(facts, &copy.il_pdb.path);
	intern_unless_empty(facts, &copy.native_pdb.path);
	KEEP(facts, &facts->modules, copy);
}

void facts_assembly(struct facts *facts, const struct assembly_fact *assembly)
{
	struct assembly_fact copy = *assembly;
	copy.at = runtime_origin(copy.at);
	intern_unless_empty(facts, &copy.full_name);
	KEEP(facts, &facts->assemblies, copy);
}

void facts_runtime(struct facts *facts, const struct runtime_fact *runtime)
{
	struct runtime_fact copy = *runtime;
	copy.at = runtime_origin(copy.at);
	const char **strings[] = {&copy.version, &copy.library_path, &copy.command_line, &copy.os,
				  &copy.arch};
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		intern_unless_empty(facts, strings[i]);
	KEEP(facts, &facts->runtimes, copy);
}

void facts_marker(struct facts *facts, const struct marker *marker)
{
	struct marker copy = *marker;
	copy.at = runtime_origin(copy.at);
	intern_unless_empty(facts, &copy.name);
	KEEP(facts, &facts->markers, copy);
}
