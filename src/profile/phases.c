#include "profile/phases.h"

#include "model/startup.h"
#include "os/path.h"
#include "parsers/r2r/image_names.h"

#include <strings.h>

// A promotion, and all that it loads.
#define IN_BACKGROUND PHASE_COUNT

// The runtime's work on one thread.
struct phase_work {
	uint64_t tid;
	struct span span;
	enum phase phase;
};

typedef VEC(struct phase_work) phase_work_list;

// A thread enters or leaves a phase. With no change it only ends a stretch of time.
struct phase_edge {
	int64_t time_ns;
	enum phase phase;
	int change;
};

typedef VEC(struct phase_edge) phase_edge_list;

// Each is TIME_UNKNOWN if the trace does not show it.
struct milestones {
	int64_t process_ns, runtime_ns, program_ns;
	int64_t session_ns; // the event sources began to serve a session, before `program_ns`
	int64_t exit_rundown_ns;
};

struct phase_evidence {
	bool timed[PHASE_COUNT], untimed[PHASE_COUNT];
};

static const struct {
	const char *name, *title;
} phase_words[PHASE_COUNT] = {
	[PHASE_HOST] = {"host", "host"},
	[PHASE_RUNTIME_START] = {"runtime_start", "runtime start"},
	[PHASE_ASSEMBLY_LOAD] = {"assembly_load", "assembly loads"},
	[PHASE_TYPE_LOAD] = {"type_load", "type loads"},
	[PHASE_LOOKUP] = {"lookup", "precompiled look-ups"},
	[PHASE_JIT] = {"jit", "JIT"},
	[PHASE_MANAGED] = {"managed", "managed code"},
	[PHASE_TRACING] = {"tracing", "tracing"},
};

const char *phase_name(enum phase phase)
{
	return phase_words[phase].name;
}

const char *phase_title(enum phase phase)
{
	return phase_words[phase].title;
}

static void keep_earliest(int64_t *earliest_ns, int64_t time_ns)
{
	if (time_ns != TIME_UNKNOWN && (*earliest_ns == TIME_UNKNOWN || time_ns < *earliest_ns))
		*earliest_ns = time_ns;
}

static bool is_runtime_library(const struct module *module)
{
	const char *name = module && module->path ? path_base(module->path) : "";
	return same_text(name, "libcoreclr.so") || strcasecmp(name, "coreclr.dll") == 0 ||
	       strcasecmp(name, "clr.dll") == 0;
}

// The start of EventPipe's session, which the runtime opens early on; else its first event.
static int64_t first_sign_of_runtime(const struct trace *trace, const struct process *process)
{
	int64_t first_ns = TIME_UNKNOWN;
	vec_each(part, &trace->parts) {
		if (part->runtime_pid == process->pid && part->end_ns >= process->live.from_ns)
			keep_earliest(&first_ns, part->start_ns);
	}
	vec_each(module, &process->modules)
		keep_earliest(&first_ns,
			      (*module)->load_seen ? (*module)->live.from_ns : TIME_UNKNOWN);
	vec_each(interval, &process->intervals)
		keep_earliest(&first_ns, interval->span.from_ns);
	return first_ns;
}

// The program is the first module after the core library. The load of its assembly begins earlier.
static int64_t program_load_ns(const struct process *process)
{
	int64_t load_ns = TIME_UNKNOWN;
	vec_each(item, &process->modules) {
		const struct module *module = *item;
		if (module->load_seen && !module->dynamic && module->name &&
		    !same_text(module->name, CORE_LIBRARY) &&
		    strcasecmp(module->name, "mscorlib") != 0)
			keep_earliest(&load_ns, module->live.from_ns);
	}
	vec_each(interval, &process->intervals) {
		if (interval->kind == INTERVAL_ASSEMBLY_LOAD && interval_is_timed(interval) &&
		    span_holds(interval->span, load_ns))
			load_ns = interval->span.from_ns;
	}
	return load_ns;
}

// Only an event source that is being enabled gets a command. It then builds its manifest.
static int64_t first_command_ns(const struct process *process)
{
	vec_each(method, &process->methods) {
		if (same_text((*method)->full_name,
			      "System.Diagnostics.Tracing.EventSource.SendCommand"))
			return (*method)->versions->load_ns;
	}
	return TIME_UNKNOWN;
}

static bool clocks_differ(const struct trace *trace)
{
	vec_each(finding, &trace->findings) {
		if (finding->id == FINDING_CLOCKS_DIFFER)
			return true;
	}
	return false;
}

// When the process began, and when it mapped the runtime. Only the system's events show either.
static void find_host(const struct trace *trace, const struct process *process,
		      struct milestones *at)
{
	vec_each(mapping, &process->mappings) {
		if (is_runtime_library((*mapping)->module))
			keep_earliest(&at->runtime_ns, (*mapping)->live.from_ns);
	}
	if (trace->format->windows) {
		at->process_ns = process->live.from_ns;
		return;
	}
	// The last exec maps the host, and ends all earlier mappings. One that has no start is from
	// before the recording.
	at->process_ns = TIME_NEVER;
	vec_each(item, &process->mappings) {
		const struct mapping *mapping = *item;
		if (mapping->module && mapping->module->area != AREA_KERNEL &&
		    mapping->module->area != AREA_MANAGED &&
		    mapping->live.until_ns > at->runtime_ns)
			at->process_ns = MIN(at->process_ns, mapping->live.from_ns);
	}
}

static struct milestones find_milestones(const struct trace *trace, const struct process *process)
{
	struct milestones at = {TIME_UNKNOWN, TIME_UNKNOWN, TIME_UNKNOWN, TIME_UNKNOWN,
				TIME_UNKNOWN};
	bool exiting = false;
	vec_each(marker, &process->markers) {
		exiting |= marker->kind == MARKER_EXITING;
		if (exiting && marker->kind == MARKER_RUNDOWN_BEGIN)
			keep_earliest(&at.exit_rundown_ns, marker->at.time_ns);
	}
	if (!process->coverage.from_start)
		return at;
	at.runtime_ns = first_sign_of_runtime(trace, process);
	if (!clocks_differ(trace))
		find_host(trace, process, &at);
	if (at.runtime_ns == TIME_UNKNOWN || at.process_ns >= at.runtime_ns)
		at.process_ns = TIME_UNKNOWN;
	at.program_ns = program_load_ns(process);
	int64_t command_ns = first_command_ns(process);
	at.session_ns = command_ns < at.program_ns ? command_ns : TIME_UNKNOWN;
	return at;
}

static struct clrtrace_error *add_intervals(phase_work_list *work, const struct process *process,
					    struct phase_evidence *evidence)
{
	static const enum phase phases[] = {[INTERVAL_LOOKUP] = PHASE_LOOKUP,
					    [INTERVAL_TYPE_LOAD] = PHASE_TYPE_LOAD,
					    [INTERVAL_ASSEMBLY_LOAD] = PHASE_ASSEMBLY_LOAD};
	vec_each(interval, &process->intervals) {
		enum phase phase = phases[interval->kind];
		if (!interval_is_timed(interval)) {
			// The runtime sends no start for the look-ups of some generic code.
			evidence->untimed[phase] |= !process->coverage.lossless;
			continue;
		}
		evidence->timed[phase] = true;
		TRY(vec_push(work, (struct phase_work){interval->tid, interval->span, phase}));
	}
	return NULL;
}

static struct clrtrace_error *add_compilations(phase_work_list *work, const struct process *process,
					       const struct jitted_list *jitted,
					       struct phase_evidence *evidence)
{
	SCOPED(idmap_deinit) struct idmap for_tracing = {0};
	vec_each(method, &jitted->methods) {
		if (method->from_tracing)
			TRY(idmap_put(&for_tracing, method->version->location, 0));
	}
	vec_each(method, &process->methods) {
		method_each_version(version, *method) {
			if (!tier_is_jitted(version->tier))
				continue;
			if (version->jit_ns == TIME_UNKNOWN || !version->details) {
				evidence->untimed[PHASE_JIT] = true;
				continue;
			}
			evidence->timed[PHASE_JIT] = true;
			// The thread that runs a loop waits for its on-stack replacement.
			bool promotion = tier_is_promotion(version->tier) &&
					 version->tier != TIER_1_OSR &&
					 (version != (*method)->versions || version->rejit_id);
			enum phase phase = promotion ? IN_BACKGROUND : PHASE_JIT;
			if (idmap_get(&for_tracing, version->location) != ID_NONE)
				phase = PHASE_TRACING;
			struct span span = {version->load_ns - version->jit_ns, version->load_ns};
			TRY(vec_push(work, (struct phase_work){version->details->compiler_tid, span,
							       phase}));
		}
	}
	evidence->timed[PHASE_JIT] |= jitted->complete && !evidence->untimed[PHASE_JIT];
	return NULL;
}

static struct clrtrace_error *add_rundowns(phase_work_list *work, const struct process *process)
{
	const struct marker *begin = NULL;
	vec_each(marker, &process->markers) {
		if (marker->kind == MARKER_RUNDOWN_END && begin)
			TRY(vec_push(work,
				     (struct phase_work){begin->at.tid,
							 {begin->at.time_ns, marker->at.time_ns},
							 PHASE_TRACING}));
		if (marker->kind == MARKER_RUNDOWN_BEGIN || marker->kind == MARKER_RUNDOWN_END)
			begin = marker->kind == MARKER_RUNDOWN_BEGIN ? marker : NULL;
	}
	return NULL;
}

static int compare_work(const void *first, const void *second)
{
	const struct phase_work *a = first, *b = second;
	ORDER_BY(a->tid, b->tid);
	ORDER_BY(a->span.from_ns, b->span.from_ns);
	ORDER_BY(b->span.until_ns, a->span.until_ns);
	return COMPARE(a->phase, b->phase);
}

static struct clrtrace_error *add_edges(phase_edge_list *edges, struct span span, enum phase phase,
					int change)
{
	TRY(vec_push(edges, (struct phase_edge){span.from_ns, phase, change}));
	return vec_push(edges, (struct phase_edge){span.until_ns, phase, -change});
}

// Work takes its time out of the work around it, unless that is tracing's or the background's.
static struct clrtrace_error *nest(phase_work_list *work, phase_edge_list *edges)
{
	vec_sort(work, compare_work);
	AUTO_VEC phase_work_list open = {0};
	vec_each(item, work) {
		while (open.count && (vec_last(&open)->tid != item->tid ||
				      vec_last(&open)->span.until_ns <= item->span.from_ns))
			open.count--;
		if (open.count) {
			const struct phase_work *outer = vec_last(&open);
			if (outer->phase == PHASE_TRACING || outer->phase == IN_BACKGROUND)
				continue;
			item->span = span_overlap(item->span, outer->span);
			TRY(add_edges(edges, item->span, outer->phase, -1));
		}
		if (item->phase != IN_BACKGROUND)
			TRY(add_edges(edges, item->span, item->phase, 1));
		TRY(vec_push(&open, *item));
	}
	return NULL;
}

static int compare_edges(const void *first, const void *second)
{
	const struct phase_edge *a = first, *b = second;
	return COMPARE(a->time_ns, b->time_ns);
}

// The phase of a moment in which no thread does any of the runtime's work.
static enum phase stage_at(const struct milestones *at, int64_t time_ns)
{
	if (at->exit_rundown_ns != TIME_UNKNOWN && time_ns >= at->exit_rundown_ns)
		return PHASE_TRACING;
	if (time_ns < at->runtime_ns)
		return PHASE_HOST;
	if (time_ns >= at->program_ns)
		return PHASE_MANAGED;
	return at->session_ns != TIME_UNKNOWN && time_ns >= at->session_ns ? PHASE_TRACING
									   : PHASE_RUNTIME_START;
}

static void charge(int64_t ns[PHASE_COUNT], const int64_t threads[PHASE_COUNT], enum phase stage,
		   int64_t length_ns)
{
	int64_t busy = 0;
	for (enum phase phase = 0; phase < PHASE_COUNT && stage != PHASE_TRACING; phase++)
		busy += threads[phase];
	if (!busy)
		ns[stage] += length_ns;
	for (enum phase phase = 0; busy; phase++) {
		// The last phase takes what the divisions leave.
		int64_t share =
			threads[phase] == busy ? length_ns : length_ns / busy * threads[phase];
		ns[phase] += share;
		length_ns -= share;
		busy -= threads[phase];
	}
}

// Their borders are multiples of 1, 2 or 5 times a power of ten, from the start of the trace.
static void lay_out_slices(struct phase_slices *slices, int64_t origin_ns, struct span span)
{
	int64_t step_ns = 1000;
	for (int i = 0; (span.until_ns - span.from_ns) / step_ns > PHASE_SLICES - 2; i++)
		step_ns = i % 3 == 1 ? step_ns / 2 * 5 : step_ns * 2;
	slices->step_ns = step_ns;
	slices->start_ns =
		span.from_ns - ((span.from_ns - origin_ns) % step_ns + step_ns) % step_ns;
}

static void charge_slices(struct phase_slices *slices, const int64_t threads[PHASE_COUNT],
			  enum phase stage, struct span span)
{
	while (span.from_ns < span.until_ns) {
		int64_t offset_ns = span.from_ns - slices->start_ns;
		int64_t length_ns = MIN(span.until_ns - span.from_ns,
					slices->step_ns - offset_ns % slices->step_ns);
		slices->count = (size_t)(offset_ns / slices->step_ns) + 1;
		charge(slices->ns[slices->count - 1], threads, stage, length_ns);
		span.from_ns += length_ns;
	}
}

static struct clrtrace_error *sweep(struct phases *phases, phase_edge_list *edges,
				    const struct milestones *at, struct phase_slices *slices)
{
	const int64_t stops[] = {at->runtime_ns, at->session_ns, at->program_ns,
				 at->exit_rundown_ns, phases->span.until_ns};
	for (size_t i = 0; i < COUNT_OF(stops); i++)
		TRY(vec_push(edges, (struct phase_edge){.time_ns = stops[i]}));
	vec_sort(edges, compare_edges);
	int64_t threads[PHASE_COUNT] = {0}, now_ns = phases->span.from_ns;
	vec_each(edge, edges) {
		int64_t next_ns = MIN(edge->time_ns, phases->span.until_ns);
		if (next_ns > now_ns) {
			enum phase stage = stage_at(at, now_ns);
			charge(phases->ns, threads, stage, next_ns - now_ns);
			if (slices)
				charge_slices(slices, threads, stage,
					      (struct span){now_ns, next_ns});
			now_ns = next_ns;
		}
		threads[edge->phase] += edge->change;
	}
	return NULL;
}

static void leave_unknown(struct phases *phases, enum phase phase, const char *note)
{
	phases->ns[phase] = TIME_UNKNOWN;
	phases->note[phase] = note;
}

static void add_notes(struct phases *phases, const struct trace *trace,
		      const struct process *process, const struct milestones *at,
		      const struct phase_evidence *evidence)
{
	bool from_start = process->coverage.from_start;
	const char *late = "over before the recording began";
	if (at->process_ns == TIME_UNKNOWN)
		leave_unknown(phases, PHASE_HOST,
			      from_start ? "not in the trace: only perf and ETW see a process start"
					 : late);
	if (at->program_ns == TIME_UNKNOWN)
		leave_unknown(phases, PHASE_RUNTIME_START,
			      from_start
				      ? "no event shows the program's load; counted as managed code"
				      : late);
	// Where type loads were recorded, all that `record --startup` turns on was.
	bool can_record = !trace->format->windows && !evidence->timed[PHASE_TYPE_LOAD];
	for (enum phase phase = PHASE_ASSEMBLY_LOAD; phase <= PHASE_JIT; phase++) {
		if (!evidence->timed[phase])
			leave_unknown(
				phases, phase,
				can_record
					? "counted in the other phases; record --startup times it"
					: "no event times it; counted in the other phases");
		else if (evidence->untimed[phase] || !process->coverage.lossless)
			phases->note[phase] = "at least this much: some may lack their events";
	}
	phases->note[PHASE_MANAGED] = "with what it calls, and its waits";
	if (from_start && !process->coverage.entry_points && !process->runtime.framework)
		phases->note[PHASE_TRACING] = "at least this much: without look-ups, runtime start "
					      "holds the set-up of event sources";
}

struct clrtrace_error *phases_measure(struct phases *phases, const struct trace *trace,
				      const struct process *process,
				      const struct jitted_list *jitted, struct span window,
				      struct phase_slices *slices)
{
	struct milestones at = find_milestones(trace, process);
	struct span life = {at.process_ns != TIME_UNKNOWN ? at.process_ns
			    : at.runtime_ns != TIME_UNKNOWN
				    ? at.runtime_ns
				    : MAX(trace->start_ns, process->live.from_ns),
			    MIN(process->live.until_ns, trace->end_ns)};
	life = span_overlap(life, window);
	life.from_ns = time_clamp(life.from_ns);
	life.until_ns = MAX(life.from_ns, time_clamp(life.until_ns));
	*phases = (struct phases){.span = life};
	if (slices)
		lay_out_slices(slices, trace->start_ns, life);

	struct phase_evidence evidence = {0};
	AUTO_VEC phase_work_list work = {0};
	TRY(add_intervals(&work, process, &evidence));
	TRY(add_compilations(&work, process, jitted, &evidence));
	TRY(add_rundowns(&work, process));
	AUTO_VEC phase_edge_list edges = {0};
	TRY(nest(&work, &edges));
	TRY(sweep(phases, &edges, &at, slices));
	add_notes(phases, trace, process, &at, &evidence);
	return NULL;
}
