#include "profile/sample_tree.h"

#include "profile/leaves.h"

struct known_location {
	uint32_t frame_plus_one;
	enum maybe matches, waits;
};

struct known_path {
	uint32_t stack; // ID_NONE if the patterns reject it
	bool waits;
};

struct growth {
	struct sample_tree *tree;
	const struct selection *selection;
	const struct frame_source *source;
	enum sample_detail detail;
	struct known_location *locations; // by place id
	VEC(struct known_path) paths;	  // by path id
	struct idmap nodes;		  // by caller and frame
	struct idmap counts;		  // by thread index and stack, into that track's list
};

static void growth_deinit(struct growth *growth)
{
	free(growth->locations);
	vec_free(&growth->paths);
	idmap_deinit(&growth->nodes);
	idmap_deinit(&growth->counts);
}

static bool location_matches(const struct selection *selection, const struct location *location)
{
	if (location->version)
		return selection_has_method(selection, location->version->method);
	return !selection->options->method && location->module &&
	       pattern_matches(selection->options->module, location->module->name);
}

static bool is_wanted(struct growth *growth, const struct frames *frames)
{
	const struct selection *selection = growth->selection;
	if (!selection->options->method && !selection->options->module)
		return true;
	for (uint32_t i = 0; i < frames->depth; i++) {
		location_id id = frames->locations[i];
		enum maybe *matches = &growth->locations[id].matches;
		if (*matches == MAYBE_UNKNOWN)
			*matches = maybe_from(location_matches(
				selection, &selection->trace->locations.items[id]));
		if (*matches == MAYBE_YES)
			return true;
	}
	return false;
}

static bool is_waiting(struct growth *growth, const struct frames *frames)
{
	const struct trace *trace = growth->selection->trace;
	if (!frames->depth || !trace_samples_all_threads(trace))
		return false;
	const struct version *version = trace->locations.items[frames->locations[0]].version;
	enum maybe *waits = &growth->locations[frames->locations[0]].waits;
	if (*waits == MAYBE_UNKNOWN)
		*waits = maybe_from(version && is_waiting_call(&version->method->name));
	return *waits == MAYBE_YES;
}

static struct clrtrace_error *find_frame(struct growth *growth, location_id location,
					 uint32_t *frame)
{
	bool real = location < growth->selection->trace->locations.count;
	if (real && growth->locations[location].frame_plus_one) {
		*frame = growth->locations[location].frame_plus_one - 1;
		return NULL;
	}
	TRY(growth->source->frame_of(growth->source->context, location, frame));
	if (real)
		growth->locations[location].frame_plus_one = *frame + 1;
	return NULL;
}

// Moves `*node` to its callee at `place`. Most nodes have one callee, made just after them. Such a
// callee needs no entry in the hash table, which so holds at most one for each distinct stack.
static struct clrtrace_error *descend(struct growth *growth, location_id location, uint32_t *node)
{
	struct sample_tree *tree = growth->tree;
	struct stack_node callee = {.caller = *node};
	TRY(find_frame(growth, location, &callee.frame));
	uint32_t next = callee.caller + 1; // 0 for a root
	uint64_t key = idmap_pair(callee.caller, callee.frame);
	if (next < tree->nodes.count) {
		const struct stack_node *first = &tree->nodes.items[next];
		bool follows = first->caller == callee.caller && first->frame == callee.frame;
		*node = follows ? next : idmap_get(&growth->nodes, key);
		if (*node != ID_NONE)
			return NULL;
	}
	if (tree->nodes.count >= ID_NONE)
		return error_no_memory();
	*node = (uint32_t)tree->nodes.count;
	TRY(vec_push(&tree->nodes, callee));
	return *node == next ? NULL : idmap_put(&growth->nodes, key, *node);
}

static struct clrtrace_error *add_path(struct growth *growth, const struct frames *frames)
{
	uint32_t node = ID_NONE;
	if (is_wanted(growth, frames)) {
		if (frames->cut || !frames->depth)
			TRY(descend(growth, frames->depth ? LOCATION_STACK_CUT : LOCATION_NO_STACK,
				    &node));
		for (uint32_t i = frames->depth; i--;)
			TRY(descend(growth, frames->locations[i], &node));
	}
	return vec_push(&growth->paths, (struct known_path){node, is_waiting(growth, frames)});
}

static struct clrtrace_error *count_sample(struct growth *growth, struct track *track,
					   uint32_t stack, uint64_t weight)
{
	uint64_t key = idmap_pair(track->thread->index, stack);
	uint32_t index = idmap_get(&growth->counts, key);
	if (index == ID_NONE) {
		index = (uint32_t)track->counts.count;
		TRY(vec_push(&track->counts, (struct stack_count){.stack = stack}));
		TRY(idmap_put(&growth->counts, key, index));
	}
	struct stack_count *count = &track->counts.items[index];
	count->samples++;
	count->weight = add_saturating(count->weight, weight);
	return NULL;
}

static struct clrtrace_error *add_sample(void *context, struct replay *replay,
					 const struct sample *sample)
{
	struct growth *growth = context;
	uint32_t path;
	bool is_new;
	struct frames frames;
	TRY(replay_path(replay, sample, &path, &is_new, &frames));
	if (is_new)
		TRY(add_path(growth, &frames));
	uint32_t stack = growth->paths.items[path].stack;
	if (stack == ID_NONE)
		return NULL;
	struct track *track = &growth->tree->tracks.items[sample->thread->index];
	track->thread = sample->thread;
	track->total++;
	track->running += !growth->paths.items[path].waits;
	if (growth->detail == SAMPLES_COUNTED)
		return count_sample(growth, track, stack, sample->weight);
	return vec_push(&track->samples, (struct timed_sample){sample->time_ns, stack});
}

static int compare_samples(const void *first, const void *second)
{
	const struct timed_sample *a = first, *b = second;
	ORDER_BY(a->time_ns, b->time_ns);
	return COMPARE(a->stack, b->stack);
}

static int compare_tracks(const void *first, const void *second)
{
	const struct thread *a = ((const struct track *)first)->thread;
	const struct thread *b = ((const struct track *)second)->thread;
	ORDER_BY(a->process->index, b->process->index);
	ORDER_BY(a->tid, b->tid);
	return COMPARE(a->index, b->index);
}

static bool is_in_order(const struct track *track)
{
	for (size_t i = 1; i < track->samples.count; i++) {
		if (track->samples.items[i].time_ns < track->samples.items[i - 1].time_ns)
			return false;
	}
	return true;
}

// Until now the tracks stood by thread index.
static void settle_tracks(struct sample_tree *tree)
{
	size_t kept = 0;
	vec_each(track, &tree->tracks) {
		if (!is_in_order(track))
			vec_sort(&track->samples, compare_samples);
		if (track->total)
			tree->tracks.items[kept++] = *track;
	}
	tree->tracks.count = kept;
	vec_sort(&tree->tracks, compare_tracks);
}

struct clrtrace_error *sample_tree_init(struct sample_tree *tree, const struct selection *selection,
					enum sample_detail detail,
					const struct frame_source *source)
{
	const struct trace *trace = selection->trace;
	SCOPED(growth_deinit)
	struct growth growth = {
		.tree = tree, .selection = selection, .source = source, .detail = detail};
	growth.locations = new_array(trace->locations.count, sizeof(*growth.locations));
	TRY_ALLOC(growth.locations);
	for (uint32_t i = 0; i < trace->thread_count; i++)
		TRY(vec_push(&tree->tracks, (struct track){0}));
	TRY(replay_samples(trace, &selection->filter, add_sample, &growth));
	settle_tracks(tree);
	return selection_check(selection);
}

void sample_tree_deinit(struct sample_tree *tree)
{
	vec_each(track, &tree->tracks) {
		vec_free(&track->samples);
		vec_free(&track->counts);
	}
	vec_free(&tree->tracks);
	vec_free(&tree->nodes);
}

struct clrtrace_error *sample_tree_frames(const struct sample_tree *tree, uint32_t stack,
					  frame_list *frames)
{
	frames->count = 0;
	for (uint32_t node = stack; node != ID_NONE; node = tree->nodes.items[node].caller)
		TRY(vec_push(frames, tree->nodes.items[node].frame));
	for (size_t low = 0, high = frames->count; low + 1 < high; low++, high--) {
		uint32_t frame = frames->items[low];
		frames->items[low] = frames->items[high - 1];
		frames->items[high - 1] = frame;
	}
	return NULL;
}
