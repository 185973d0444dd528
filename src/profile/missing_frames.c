#include "profile/missing_frames.h"

#include "base/idmap.h"
#include "parsers/machine/control_flow.h"
#include "symbolize/source/version_code.h"

enum {
	// No processor saves the frame pointer and sets it in fewer bytes.
	SHORTEST_FRAME_SETUP = 3
};

enum frame_state {
	FRAME_STATE_UNKNOWN,
	FRAME_STATE_SET,
	FRAME_STATE_UNSET,
	FRAME_STATE_CHANGING, // somewhere in a prolog or an epilog
};

// It holds from its offset to that of the next. The cold part's offsets go on from the hot part's.
struct frame_range {
	uint64_t offset;
	enum frame_state state;
};

struct body_frames {
	bool read;
	VEC(struct frame_range) ranges;
};

struct missing_frames {
	const struct trace *trace;
	struct sources *sources;
	struct body_frames *bodies; // by location
	// Pairs of a method and what stood one frame, or two frames, below it while its frame was
	// set.
	struct idmap callers, second_callers;
};

static struct clrtrace_error *add_range(struct body_frames *body, uint64_t offset,
					enum frame_state state)
{
	if (body->ranges.count && vec_last(&body->ranges)->state == state)
		return NULL;
	return vec_push(&body->ranges, (struct frame_range){offset, state});
}

static struct clrtrace_error *read_bytes(struct sources *sources, const struct process *process,
					 const struct version *version, struct body_frames *body)
{
	struct version_code code;
	TRY(sources_version_code(sources, process, version, &code));
	if (!code.source || code.machine.cpu == CPU_ARM)
		return NULL;
	SCOPED(disassembly_deinit) struct disassembly disassembly = {0};
	TRY(disassemble(&code.machine, &disassembly));
	const struct machine_instruction *all = disassembly.instructions.items;
	size_t count = disassembly.instructions.count;
	AUTO(free) bool *framed = new_array(count + 1, sizeof(*framed));
	TRY_ALLOC(framed);
	find_frames(&disassembly, code.machine.cpu, framed);
	// A body that uses the frame pointer and never sets it has a prolog that was not
	// understood.
	const char *pointer = code.machine.cpu == CPU_ARM64 ? "x29" : "bp";
	bool ever_framed = memchr(framed, true, count);
	for (size_t i = 0; i < count && !ever_framed; i++) {
		if (strstr(all[i].text, pointer))
			return NULL;
	}
	for (size_t i = 0; i < count; i++)
		TRY(add_range(body, (uint64_t)all[i].offset + (all[i].cold ? version->size : 0),
			      framed[i] ? FRAME_STATE_SET : FRAME_STATE_UNSET));
	return NULL;
}

static struct clrtrace_error *read_il_map(struct sources *sources, const struct process *process,
					  const struct version *version, struct body_frames *body)
{
	const struct source_map *map;
	TRY(sources_map_without_lines(sources, process, version, &map));
	for (size_t i = 0; i < map->il.count && map->il.items[i].native_offset < map->il_end; i++) {
		const struct il_mapping *entry = &map->il.items[i];
		bool changing = entry->il_offset == IL_PROLOG || il_entry_is_epilog(map, i);
		TRY(add_range(body, entry->native_offset,
			      changing ? FRAME_STATE_CHANGING : FRAME_STATE_SET));
	}
	return add_range(body, map->il_end, FRAME_STATE_UNKNOWN);
}

// An OSR body goes on in the frame of the body that it replaces, and native compilers may set up a
// frame anywhere.
static bool has_plain_prolog(const struct version *version)
{
	return version && !version->made_up && version->size && version->tier != TIER_1_OSR &&
	       method_is_managed(version->method);
}

static struct clrtrace_error *top_frame_state(struct missing_frames *missing,
					      const struct stack_total *stack,
					      enum frame_state *state)
{
	*state = FRAME_STATE_UNKNOWN;
	location_id location = stack->frames.locations[stack->frames.kernel_depth];
	const struct version *version = missing->trace->locations.items[location].version;
	if (!has_plain_prolog(version))
		return NULL;
	struct body_frames *body = &missing->bodies[location];
	if (!body->read) {
		body->read = true;
		AUTO(clrtrace_error_free)
		struct clrtrace_error *error =
			read_bytes(missing->sources, stack->process, version, body);
		if (error && error_is_fatal(error))
			return TAKE(error);
		if (!body->ranges.count)
			TRY(read_il_map(missing->sources, stack->process, version, body));
	}
	uint64_t offset = stack->frames.user_address - version->cold_address;
	offset = offset < version->cold_size ? offset + version->size
					     : stack->frames.user_address - version->address;
	size_t begun = vec_partition(&body->ranges, range, range->offset <= offset);
	if (offset < SHORTEST_FRAME_SETUP)
		*state = FRAME_STATE_UNSET;
	else if (begun && offset < version_size(version))
		*state = body->ranges.items[begun - 1].state;
	return NULL;
}

// The versions of a method count as one.
static uint64_t pair_key(const struct trace *trace, location_id callee, location_id caller)
{
	const struct version *above = trace->locations.items[callee].version;
	const struct version *below = trace->locations.items[caller].version;
	return idmap_pair(above->method->index, below ? below->method->index : ID_NONE - caller);
}

static struct clrtrace_error *note_callers(void *context, const struct stack_total *stack)
{
	struct missing_frames *missing = context;
	const struct trace *trace = missing->trace;
	const location_id *locations = stack->frames.locations + stack->frames.kernel_depth;
	uint32_t depth = stack->frames.depth - stack->frames.kernel_depth;
	if (depth < 2)
		return NULL;
	enum frame_state top;
	TRY(top_frame_state(missing, stack, &top));
	for (uint32_t i = top != FRAME_STATE_SET; i + 1 < depth; i++) {
		if (!has_plain_prolog(trace->locations.items[locations[i]].version))
			continue;
		TRY(idmap_put(&missing->callers, pair_key(trace, locations[i], locations[i + 1]),
			      0));
		if (i + 2 < depth)
			TRY(idmap_put(&missing->second_callers,
				      pair_key(trace, locations[i], locations[i + 2]), 0));
	}
	return NULL;
}

struct clrtrace_error *missing_frames_create(const struct trace *trace,
					     const struct symbolize_options *options,
					     struct missing_frames **missing)
{
	if (!trace->counter || !trace->counter->description.frame_pointers)
		return NULL;
	AUTO(missing_frames_destroy) struct missing_frames *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	made->trace = trace;
	TRY_ALLOC(made->bodies = new_array(trace->locations.count, sizeof(*made->bodies)));
	TRY(sources_create(trace, options, &made->sources));
	TRY(replay_stacks(trace, NULL, NULL, note_callers, made));
	*missing = TAKE(made);
	return NULL;
}

void missing_frames_destroy(struct missing_frames *missing)
{
	if (!missing)
		return;
	for (size_t i = 0; missing->bodies && i < missing->trace->locations.count; i++)
		vec_free(&missing->bodies[i].ranges);
	free(missing->bodies);
	sources_destroy(missing->sources);
	idmap_deinit(&missing->callers);
	idmap_deinit(&missing->second_callers);
	free(missing);
}

struct clrtrace_error *stack_lacks_caller(struct missing_frames *missing,
					  const struct stack_total *stack, bool *lacks)
{
	enum frame_state state = FRAME_STATE_UNKNOWN;
	if (stack->frames.depth - stack->frames.kernel_depth > 1)
		TRY(top_frame_state(missing, stack, &state));
	*lacks = state == FRAME_STATE_UNSET;
	if (state != FRAME_STATE_CHANGING)
		return NULL;
	const location_id *user = stack->frames.locations + stack->frames.kernel_depth;
	uint64_t key = pair_key(missing->trace, user[0], user[1]);
	*lacks = idmap_get(&missing->second_callers, key) != ID_NONE &&
		 idmap_get(&missing->callers, key) == ID_NONE;
	return NULL;
}
