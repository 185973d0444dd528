#include "profile/observed_calls.h"

#include "base/hash.h"
#include "parsers/machine/control_flow.h"
#include "profile/tail_calls.h"

enum {
	CALLERS_KEPT = 4,
	SETTLING_ROUNDS = 3,
};

// ---- Distinct stacks with their addresses ----

struct path_tallies {
	VEC(struct sample_tally) tallies; // by path
	struct clrtrace_error *(*visit)(void *context, const struct sampled_stack *stack);
	void *context;
};

static void path_tallies_deinit(struct path_tallies *walk)
{
	vec_free(&walk->tallies);
}

// The first pass only counts.
static struct clrtrace_error *walk_sample(void *context, struct replay *replay,
					  const struct sample *sample)
{
	struct path_tallies *walk = context;
	uint32_t path;
	bool is_new;
	struct frames frames;
	TRY(replay_path(replay, sample, &path, &is_new, &frames));
	if (path == walk->tallies.count)
		TRY(vec_push(&walk->tallies, (struct sample_tally){0}));
	if (!walk->visit)
		tally_add(&walk->tallies.items[path], tally_of(sample));
	if (!walk->visit || !is_new)
		return NULL;
	struct sampled_stack stack = {.process = sample->thread->process,
				      .locations = frames.locations,
				      .number = path + 1,
				      .tally = walk->tallies.items[path]};
	TRY(replay_addresses(replay, sample, &stack.addresses, &stack.depth));
	return walk->visit(walk->context, &stack);
}

struct clrtrace_error *replay_sampled_stacks(
	const struct trace *trace, const struct sample_filter *filter,
	struct clrtrace_error *(*visit)(void *context, const struct sampled_stack *stack),
	void *context)
{
	SCOPED(path_tallies_deinit) struct path_tallies walk = {.context = context};
	TRY(replay_samples(trace, filter, walk_sample, &walk));
	walk.visit = visit;
	return replay_samples(trace, filter, walk_sample, &walk);
}

// ---- The bodies on the stacks ----

// Calls that go to one place share what is observed: those through one cell, or to one address.
struct call_key {
	uint64_t hash; // 0 for no call
	bool direct;   // it always reaches the same method
	bool to_cell;  // or through a table
};

struct outlined_instruction {
	struct call_key call;
	bool framed;
};

struct body_outline {
	struct disassembly disassembly; // without its texts; empty without the bytes
	struct outlined_instruction *items;
	bool tail_calls, jumps_by_cell;
};

struct observation {
	uint64_t call; // the hash of its key
	const struct process *process;
	const struct method *callee;
	uint64_t samples;
	bool direct, to_cell;
	bool refuted; // the method was reached by way of another's tail call
	bool sure;    // it was not
	const struct version *callers[CALLERS_KEPT];
};

struct jit_interval {
	uint64_t tid;
	int64_t from_ns;
	const struct version *version;
};

struct frame_place {
	const struct version *version; // or NULL
	bool framed;
	struct call_key call; // that the frame returns behind
};

// A sample in the JIT, below the innermost managed frame.
struct first_call {
	const struct process *process;
	uint64_t entry; // the outermost frame in the runtime
	struct frame_place caller;
	const struct method *compiled;
};

struct observed_calls {
	const struct trace *trace;
	struct sources *sources;
	bool unwound;			// stacks come from unwind data, and not from frame pointers
	struct body_outline **outlines; // by location
	VEC(struct observation) seen;	// at the end: by call, the most samples first
	struct idmap by_pair;		// into `seen`, until it is sorted
	struct idmap tail_jumped;	// the hashes of the keys of tail calls
	struct idmap jumps_through;	// the same, each plus the index of its method
	VEC(struct first_call) first_calls;
	VEC(struct jit_interval) compilations; // by thread and time
};

// A virtual stub dispatch has a cell for each call, whose address it passes in this register.
static bool dispatches(const struct disassembly *disassembly, uint32_t index)
{
	const struct machine_instruction *call = &disassembly->instructions.items[index];
	return strstr(call->text, "[r11]") || (index && strstr(call[-1].text, "[x11]"));
}

static struct call_key key_of(const struct process *process, const struct version *version,
			      const struct disassembly *disassembly, uint32_t index)
{
	const struct machine_instruction *call = &disassembly->instructions.items[index];
	if (!is_call_or_tail_call(disassembly, index))
		return (struct call_key){0};
	bool direct = call->target_kind && !dispatches(disassembly, index);
	// The cells of code that can be freed are used again.
	const struct method *method = version->method;
	bool shared = direct && version->live.until_ns == TIME_NEVER && !method->dynamic &&
		      !(method->module && method->module->collectible == MAYBE_YES);
	const uint64_t parts[] = {process->index, shared ? ID_NONE : version->location,
				  direct ? call->target : index};
	return (struct call_key){hash_bytes(parts, sizeof(parts)) | 1, direct,
				 call->target_kind == TARGET_CELL || strchr(call->text, '[')};
}

static struct clrtrace_error *fill_outline(struct observed_calls *calls,
					   const struct process *process,
					   const struct version *version,
					   struct body_outline *outline)
{
	struct version_code code;
	struct disassembly *disassembly = &outline->disassembly;
	TRY(sources_version_code(calls->sources, process, version, &code));
	if (!code.source)
		return NULL;
	TRY(disassemble(&code.machine, disassembly));
	size_t count = disassembly->instructions.count;
	AUTO(free) bool *framed = new_array(count, sizeof(*framed));
	TRY_ALLOC(framed);
	TRY_ALLOC(outline->items = new_array(count, sizeof(*outline->items)));
	find_frames(disassembly, code.machine.cpu, framed);
	bool unwound = calls->unwound &&
		       (trace_samples_all_threads(calls->trace) || code.machine.cpu != CPU_X86);
	for (uint32_t i = 0; i < count; i++) {
		struct call_key call = key_of(process, version, disassembly, i);
		// An image names its direct calls itself.
		outline->items[i] = (struct outlined_instruction){
			code.image && call.direct ? (struct call_key){0} : call,
			framed[i] || unwound};
		if (!call.hash || disassembly->instructions.items[i].flow == FLOW_CALL)
			continue;
		outline->tail_calls = true;
		outline->jumps_by_cell |= call.direct && tier_is_jitted(version->tier);
		TRY(idmap_put(&calls->tail_jumped, call.hash, 0));
		TRY(idmap_put(&calls->jumps_through, call.hash + version->method->index, 0));
	}
	arena_deinit(&disassembly->texts);
	disassembly->texts = (struct arena){0};
	return NULL;
}

static struct clrtrace_error *outline_of(struct observed_calls *calls,
					 const struct process *process,
					 const struct version *version,
					 const struct body_outline **outline)
{
	struct body_outline **slot = &calls->outlines[version->location];
	if (!*slot) {
		TRY_ALLOC(*slot = calloc(1, sizeof(**slot)));
		AUTO(clrtrace_error_free)
		struct clrtrace_error *error = fill_outline(calls, process, version, *slot);
		if (error)
			disassembly_deinit(&(*slot)->disassembly);
		if (error && error_is_fatal(error))
			return TAKE(error);
	}
	*outline = *slot;
	return NULL;
}

// A return address that follows no call is of a hardware exception, or is stale.
static struct clrtrace_error *place_frame(struct observed_calls *calls,
					  const struct process *process, location_id location,
					  struct address address, struct frame_place *place)
{
	*place = (struct frame_place){.version = calls->trace->locations.items[location].version};
	const struct version *version = place->version;
	const struct body_outline *outline;
	if (!version)
		return NULL;
	TRY(outline_of(calls, process, version, &outline));
	uint32_t index = instruction_at(&outline->disassembly, version, address.lookup);
	if (index == ID_NONE) {
		const char *arch = process->runtime.arch;
		place->framed = calls->unwound && (trace_samples_all_threads(calls->trace) ||
						   (arch && !same_text(arch, "x86")));
		return NULL;
	}
	const struct machine_instruction *instruction =
		&outline->disassembly.instructions.items[index];
	bool behind_call =
		instruction->flow == FLOW_CALL &&
		instruction_at(&outline->disassembly, version, address.lookup + 1) != index;
	if (address.is_return && behind_call)
		place->call = outline->items[index].call;
	place->framed = outline->items[index].framed && (!address.is_return || behind_call);
	return NULL;
}

// ---- Observing ----

static struct clrtrace_error *observe(struct observed_calls *calls, const struct process *process,
				      const struct frame_place *caller, const struct method *callee,
				      uint64_t samples)
{
	const struct call_key call = caller->call;
	const uint64_t parts[] = {call.hash, callee->index};
	uint32_t index;
	TRY(idmap_intern(&calls->by_pair, hash_bytes(parts, sizeof(parts)), calls->seen.count,
			 &index));
	if (index == calls->seen.count)
		TRY(vec_push(&calls->seen,
			     (struct observation){call.hash, process, callee, .direct = call.direct,
						  .to_cell = call.to_cell}));
	struct observation *seen = &calls->seen.items[index];
	seen->samples += samples;
	size_t slot = 0;
	while (slot < CALLERS_KEPT && seen->callers[slot] && seen->callers[slot] != caller->version)
		slot++;
	if (slot < CALLERS_KEPT)
		seen->callers[slot] = caller->version;
	return NULL;
}

// The runtime enters these by itself, on top of whatever call is under way, or in its place.
static bool is_entered_by_runtime(const struct method *method)
{
	const char *name = method->name.method;
	return !name || same_text(name, ".cctor") || strstr(name, "PollGC") ||
	       starts_with(name, "IL_STUB_");
}

static bool is_callee(const struct observed_calls *calls, const struct frame_place *caller,
		      const struct frame_place *callee)
{
	if (!caller->call.hash || !callee->framed || callee->version->tier == TIER_STUB)
		return false;
	const struct method *method = callee->version->method;
	if (is_entered_by_runtime(method) ||
	    (callee->version->tier == TIER_1_OSR && method == caller->version->method))
		return false;
	// A cell first leads into the runtime, and so does a stub.
	if (callee->version->tier == TIER_NATIVE)
		return caller->version->tier == TIER_NATIVE ||
		       (!caller->call.direct && !caller->call.to_cell && method->module &&
			method->module->area == AREA_NATIVE);
	// A plain call may go to a native helper, whose frames EventPipe leaves out.
	return caller->call.to_cell || !caller->call.direct ||
	       !trace_samples_all_threads(calls->trace);
}

static struct clrtrace_error *observe_stack(void *context, const struct sampled_stack *stack)
{
	struct observed_calls *calls = context;
	struct frame_place callee = {0}, caller;
	for (uint32_t i = 0; i < stack->depth; i++, callee = caller) {
		TRY(place_frame(calls, stack->process, stack->locations[i], stack->addresses[i],
				&caller));
		if (is_callee(calls, &caller, &callee))
			TRY(observe(calls, stack->process, &caller, callee.version->method,
				    stack->tally.samples));
		// What passes for an OSR body's return address has no frame of its own.
		if (!calls->unwound && callee.version && callee.version->tier == TIER_1_OSR)
			caller.framed = false;
	}
	return NULL;
}

static int compare_compilations(const void *first, const void *second)
{
	const struct jit_interval *a = first, *b = second;
	ORDER_BY(a->tid, b->tid);
	ORDER_BY(a->from_ns, b->from_ns);
	return COMPARE(a->version->location, b->version->location);
}

static struct clrtrace_error *list_compilations(struct observed_calls *calls)
{
	vec_each(location, &calls->trace->locations) {
		const struct version *version = location->version;
		if (version && version->details && version->details->compiler_tid &&
		    version->load_ns != TIME_UNKNOWN && version->jit_ns != TIME_UNKNOWN)
			TRY(vec_push(&calls->compilations,
				     (struct jit_interval){version->details->compiler_tid,
							   version->load_ns - version->jit_ns,
							   version}));
	}
	vec_sort(&calls->compilations, compare_compilations);
	return NULL;
}

// The first call of a method waits for the JIT, on the same thread.
static struct clrtrace_error *note_first_call(void *context, struct replay *replay,
					      const struct sample *sample)
{
	struct observed_calls *calls = context;
	const struct process *process = sample->thread->process;
	uint64_t tid = sample->thread->tid;
	size_t begun = vec_partition(&calls->compilations, item,
				     item->tid == tid ? item->from_ns <= sample->time_ns
						      : item->tid < tid);
	const struct jit_interval *last = begun ? &calls->compilations.items[begun - 1] : NULL;
	if (!last || last->tid != tid || sample->time_ns >= last->version->load_ns)
		return NULL;
	const struct method *method = last->version->method;
	if (last->version->tier == TIER_1_OSR || method->dynamic || is_entered_by_runtime(method) ||
	    process_version_at(calls->trace, process, last->version->address,
			       last->version->load_ns) != last->version)
		return NULL;
	const struct address *addresses;
	uint32_t depth;
	TRY(replay_addresses(replay, sample, &addresses, &depth));
	bool in_jit = false;
	for (uint32_t i = 0; i < depth; i++) {
		location_id id = process_find(process, addresses[i].lookup, sample->time_ns, NULL);
		enum area area = calls->trace->locations.items[id].area;
		if (area == AREA_JIT || area == AREA_RUNTIME || (!in_jit && area != AREA_MANAGED)) {
			in_jit |= area == AREA_JIT;
			continue;
		}
		struct frame_place caller;
		TRY(place_frame(calls, process, id, addresses[i], &caller));
		if (!in_jit || !caller.call.to_cell)
			return NULL;
		// Entered again further in, the runtime compiles something that it calls itself.
		uint64_t entry = addresses[i - 1].lookup;
		for (uint32_t inner = 0; inner < i - 1; inner++) {
			if (addresses[inner].lookup == entry)
				return NULL;
		}
		return vec_push(&calls->first_calls,
				(struct first_call){process, entry, caller, method});
	}
	return NULL;
}

static int compare_first_calls(const void *first, const void *second)
{
	const struct first_call *a = first, *b = second;
	ORDER_BY(a->process->index, b->process->index);
	return COMPARE(a->entry, b->entry);
}

// A P/Invoke into the runtime may compile something too. But all true first calls enter by one
// stub, and most samples are theirs.
static struct clrtrace_error *observe_first_calls(struct observed_calls *calls)
{
	vec_sort(&calls->first_calls, compare_first_calls);
	const struct first_call *all = calls->first_calls.items;
	for (size_t first = 0, end; first < calls->first_calls.count; first = end) {
		const struct process *process = all[first].process;
		end = vec_partition(&calls->first_calls, call,
				    call->process->index <= process->index);
		uint64_t entry = all[first + (end - first) / 2].entry;
		size_t samples = 0, changes = 0;
		for (size_t i = first; i < end; i++) {
			changes += samples && all[i].entry == entry &&
				   all[i].caller.call.hash != all[i - 1].caller.call.hash;
			samples += all[i].entry == entry;
		}
		for (size_t i = first; i < end && changes && 2 * samples > end - first; i++) {
			if (all[i].entry == entry)
				TRY(observe(calls, process, &all[i].caller, all[i].compiled, 1));
		}
	}
	return NULL;
}

// ---- Tail calls ----

static int compare_observations(const void *first, const void *second)
{
	const struct observation *a = first, *b = second;
	ORDER_BY(a->call, b->call);
	ORDER_BY(a->refuted, b->refuted);
	ORDER_BY(b->samples, a->samples);
	return COMPARE(a->callee->index, b->callee->index);
}

// Its instructions serve only to place frames.
static void drop_instructions(struct body_outline *outline)
{
	disassembly_deinit(&outline->disassembly);
	outline->disassembly = (struct disassembly){0};
	free(TAKE(outline->items));
}

// Optimized versions that were never sampled have tail calls too.
static struct clrtrace_error *outline_optimized(struct observed_calls *calls,
						const struct process *process)
{
	vec_each(method, &process->methods) {
		method_each_version(version, *method) {
			const struct body_outline *outline;
			if (!method_is_managed(*method) || version->tier == TIER_0 ||
			    version->tier == TIER_0_INSTRUMENTED)
				continue;
			TRY(outline_of(calls, process, version, &outline));
			drop_instructions(calls->outlines[version->location]);
		}
	}
	return NULL;
}

static bool has_tail_call(const struct observed_calls *calls, const struct method *method)
{
	method_each_version(version, method) {
		const struct body_outline *outline = calls->outlines[version->location];
		if (outline && outline->tail_calls)
			return true;
	}
	return false;
}

// A direct call has one callee. Of several, that is the only one which can have jumped on.
static void refute_by_call(struct observed_calls *calls)
{
	struct observation *all = calls->seen.items;
	for (size_t first = 0, end; first < calls->seen.count; first = end) {
		size_t jumpers = 0;
		for (end = first; end < calls->seen.count && all[end].call == all[first].call;
		     end++)
			jumpers += has_tail_call(calls, all[end].callee);
		for (size_t i = first; i < end && end - first > 1 && all[i].direct; i++)
			all[i].refuted = jumpers != 1 || !has_tail_call(calls, all[i].callee);
	}
}

struct cell_question {
	const struct observed_calls *calls;
	const struct idmap *cell_by_method; // into `seen`, for those whose own cell is sure
	uint64_t call;
};

// A method that has another cell, or that jumps through this one, is not what this one is for.
static bool is_ruled_out(const void *context, const struct method *jumper)
{
	const struct cell_question *question = context;
	const struct observed_calls *calls = question->calls;
	uint32_t own = idmap_get(question->cell_by_method, jumper->index);
	return (own != ID_NONE && calls->seen.items[own].call != question->call) ||
	       idmap_get(&calls->jumps_through, question->call + jumper->index) != ID_NONE;
}

// One caller that can have called nothing which jumps to the method is proof enough.
static struct clrtrace_error *may_be_jumped_to(struct tail_calls *tail_calls,
					       const struct observation *seen,
					       const struct cell_question *cell, bool *may)
{
	*may = true;
	for (size_t i = 0; i < CALLERS_KEPT && seen->callers[i] && *may; i++)
		TRY(tail_calls_may_lead(
			tail_calls,
			&(struct tail_question){seen->callers[i], seen->callee, is_ruled_out, cell},
			may));
	return NULL;
}

// Each cell that proves to be a method's own may settle others.
static struct clrtrace_error *refute_tail_targets(struct observed_calls *calls,
						  const struct process *process,
						  struct finder *finder)
{
	AUTO(tail_calls_destroy) struct tail_calls *tail_calls = NULL;
	TRY(tail_calls_create(process, finder, &tail_calls));
	vec_each(method, &process->methods) {
		bool by_cell = false;
		method_each_version(version, *method) {
			const struct body_outline *outline = calls->outlines[version->location];
			by_cell |= outline && outline->jumps_by_cell;
		}
		if (has_tail_call(calls, *method))
			TRY(tail_calls_add(tail_calls, *method, by_cell));
	}
	SCOPED(idmap_deinit) struct idmap cell_by_method = {0};
	for (unsigned round = 1; round <= SETTLING_ROUNDS; round++) {
		vec_each(seen, &calls->seen) {
			if (seen->process != process || !seen->direct || seen->refuted ||
			    seen->sure)
				continue;
			struct cell_question cell = {calls, &cell_by_method, seen->call};
			bool may;
			TRY(may_be_jumped_to(tail_calls, seen, &cell, &may));
			seen->sure = !may;
			seen->refuted = may && round == SETTLING_ROUNDS;
			// A call by address says nothing of the cell, which others may still use.
			if (seen->sure && seen->to_cell)
				TRY(idmap_put(&cell_by_method, seen->callee->index,
					      (uint32_t)(seen - calls->seen.items)));
		}
	}
	return NULL;
}

// A method has one cell. If it was seen behind several, the one that a tail call uses is its own.
static struct clrtrace_error *refute_by_callee(struct observed_calls *calls)
{
	AUTO(free) struct {
		uint32_t cells, jumped;
	} *counts = new_array(calls->trace->method_count, sizeof(*counts));
	TRY_ALLOC(counts);
	vec_each(seen, &calls->seen) {
		if (!seen->direct || seen->refuted)
			continue;
		counts[seen->callee->index].cells++;
		counts[seen->callee->index].jumped +=
			idmap_get(&calls->tail_jumped, seen->call) != ID_NONE;
	}
	vec_each(seen, &calls->seen) {
		uint32_t cells = counts[seen->callee->index].cells;
		uint32_t jumped = counts[seen->callee->index].jumped;
		if (seen->direct && cells > 1 && jumped)
			seen->refuted |=
				jumped > 1 || idmap_get(&calls->tail_jumped, seen->call) == ID_NONE;
	}
	return NULL;
}

struct clrtrace_error *observed_calls_create(const struct trace *trace, struct sources *sources,
					     struct finder *finder, struct observed_calls **result)
{
	AUTO(observed_calls_destroy) struct observed_calls *calls = calloc(1, sizeof(*calls));
	TRY_ALLOC(calls);
	calls->trace = trace;
	calls->sources = sources;
	TRY_ALLOC(calls->outlines = new_array(trace->locations.count, sizeof(*calls->outlines)));
	if (trace->counter) {
		calls->unwound = trace->counter->sampler != SAMPLER_PERF;
		TRY(replay_sampled_stacks(trace, NULL, observe_stack, calls));
		TRY(list_compilations(calls));
		TRY(replay_samples(trace, NULL, note_first_call, calls));
		TRY(observe_first_calls(calls));
	}
	vec_sort(&calls->seen, compare_observations);
	AUTO(free) bool *has_direct = new_array(trace->processes.count, sizeof(*has_direct));
	TRY_ALLOC(has_direct);
	vec_each(seen, &calls->seen)
		has_direct[seen->process->index] |= seen->direct;
	vec_each(process, &trace->processes) {
		if (has_direct[(*process)->index])
			TRY(outline_optimized(calls, *process));
	}
	refute_by_call(calls);
	vec_each(process, &trace->processes) {
		if (has_direct[(*process)->index])
			TRY(refute_tail_targets(calls, *process, finder));
	}
	TRY(refute_by_callee(calls));
	vec_sort(&calls->seen, compare_observations);
	*result = TAKE(calls);
	return NULL;
}

void observed_calls_destroy(struct observed_calls *calls)
{
	if (!calls)
		return;
	for (size_t i = 0; calls->outlines && i < calls->trace->locations.count; i++) {
		if (calls->outlines[i])
			drop_instructions(calls->outlines[i]);
		free(calls->outlines[i]);
	}
	free(calls->outlines);
	vec_free(&calls->seen);
	vec_free(&calls->compilations);
	vec_free(&calls->first_calls);
	idmap_deinit(&calls->by_pair);
	idmap_deinit(&calls->tail_jumped);
	idmap_deinit(&calls->jumps_through);
	free(calls);
}

const struct method *observed_callee(const struct observed_calls *calls,
				     const struct process *process, const struct version *version,
				     const struct disassembly *disassembly, uint32_t index,
				     uint32_t *others)
{
	uint64_t call = key_of(process, version, disassembly, index).hash;
	size_t first = vec_partition(&calls->seen, seen, seen->call < call);
	size_t end = vec_partition(&calls->seen, seen,
				   seen->call == call ? !seen->refuted : seen->call < call);
	*others = end > first ? (uint32_t)(end - first - 1) : 0;
	return end > first ? calls->seen.items[first].callee : NULL;
}
