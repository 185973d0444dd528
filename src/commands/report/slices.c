#include "commands/report/overview.h"

enum {
	COUNTER_AREAS = TIER_COUNT,
	COUNTER_WAITING = COUNTER_AREAS + AREA_COUNT,
	COUNTER_TRACING,
	COUNTER_UNRESOLVED
};

// What is kept beside a sum of the tree.
struct sliced_sum {
	uint32_t last_part, last_cell;
	uint32_t node, node_with_waits; // the counters of the nodes where its stack ends
};

struct sum_weight {
	uint32_t sum;
	uint64_t weight;
};

// A slice at its finest: a bucket of the timeline, or its part before or after the end of warm-up.
struct time_part {
	int64_t from_ns;
	uint64_t tracing;
	VEC(struct sum_weight) cells; // a sum may have several
};

struct process_parts {
	VEC(struct time_part) all;
	int64_t warm_ns, until_ns;
};

// The counters of one frame in the process at hand, or 0.
struct frame_counters {
	uint32_t self, inclusive;
};

struct counter_sum {
	uint64_t weight;
	const struct sum_weight *last_cell; // so that recursion counts once
};

struct slicer {
	const struct overview *overview;
	const struct trace *trace;
	struct stack_tree *tree;
	struct process_parts *parts; // by process index
	VEC(struct sliced_sum) sums;
	struct idmap
		spread; // by process and stack_id: the sum, if its samples are in several parts
	frame_list frames;
	struct frame_counters *by_frame;
	VEC(struct counter_sum) row;
};

void slices_deinit(struct slices *slices)
{
	vec_free(&slices->edges_ns);
	text_deinit(&slices->rows);
}

void slicer_free(struct slicer *slicer)
{
	if (!slicer)
		return;
	for (size_t i = 0; slicer->parts && i < slicer->trace->processes.count; i++) {
		vec_each(part, &slicer->parts[i].all)
			vec_free(&part->cells);
		vec_free(&slicer->parts[i].all);
	}
	free(slicer->parts);
	vec_free(&slicer->sums);
	idmap_deinit(&slicer->spread);
	vec_free(&slicer->frames);
	free(slicer->by_frame);
	vec_free(&slicer->row);
	free(slicer);
}

// ---- The samples, by part and sum ----

static struct clrtrace_error *make_parts(const struct analysis *analysis,
					 const struct timeline *timeline,
					 struct process_parts *parts)
{
	struct time_grid grid = {timeline->start_ns, timeline->bucket_ns, timeline->buckets.count};
	struct span window =
		selection_window(analysis->selection.options, analysis->trace->start_ns);
	const struct warm_up *warm_up = analysis_warm_up(analysis, timeline->process);
	parts->warm_ns = warm_up ? warm_up->end_ns : TIME_UNKNOWN;
	for (size_t i = 0; i < grid.count; i++) {
		int64_t from_ns = MAX(time_grid_edge(grid, i), window.from_ns);
		parts->until_ns = MIN(time_grid_edge(grid, i + 1), window.until_ns);
		TRY(vec_push(&parts->all, (struct time_part){.from_ns = from_ns}));
		if (from_ns < parts->warm_ns && parts->warm_ns < parts->until_ns)
			TRY(vec_push(&parts->all, (struct time_part){.from_ns = parts->warm_ns}));
	}
	return NULL;
}

// ID_NONE beside the timeline, or for a process that the page leaves out.
static uint32_t part_at(const struct process_parts *parts, int64_t time_ns)
{
	if (time_ns >= parts->until_ns)
		return ID_NONE;
	return (uint32_t)vec_partition(&parts->all, part, part->from_ns <= time_ns) - 1;
}

static struct clrtrace_error *add_cell(struct slicer *slicer, const struct process_parts *parts,
				       int64_t time_ns, struct sum_weight more)
{
	uint32_t index = part_at(parts, time_ns);
	if (index == ID_NONE)
		return NULL;
	struct sliced_sum *sum = &slicer->sums.items[more.sum];
	struct time_part *part = &parts->all.items[index];
	if (sum->last_part == index) {
		add_weight(&part->cells.items[sum->last_cell].weight, more.weight);
		return NULL;
	}
	sum->last_part = index;
	sum->last_cell = (uint32_t)part->cells.count;
	return vec_push(&part->cells, more);
}

static struct clrtrace_error *add_total(void *context, const struct stack_total *total)
{
	struct slicer *slicer = context;
	uint32_t sum;
	TRY(stack_tree_add_total(slicer->tree, slicer->trace, slicer->overview->traits, total,
				 &slicer->frames, &sum));
	if (sum == slicer->sums.count)
		TRY(vec_push(&slicer->sums, (struct sliced_sum){.last_part = ID_NONE}));
	const struct process_parts *parts = &slicer->parts[total->process->index];
	if (part_at(parts, total->times.from_ns) != part_at(parts, total->times.until_ns - 1))
		return idmap_put(&slicer->spread, idmap_pair(total->process->index, total->stack),
				 sum);
	uint64_t weight = shown_weight(slicer->trace, total->tally.samples, total->tally.weight);
	return add_cell(slicer, parts, total->times.from_ns, (struct sum_weight){sum, weight});
}

static struct clrtrace_error *add_spread_sample(void *context, struct replay *replay,
						const struct sample *sample)
{
	(void)replay;
	struct slicer *slicer = context;
	uint32_t process = sample->thread->process->index;
	struct sum_weight more = {idmap_get(&slicer->spread, idmap_pair(process, sample->stack)),
				  shown_weight(slicer->trace, 1, sample->weight)};
	return more.sum == ID_NONE
		       ? NULL
		       : add_cell(slicer, &slicer->parts[process], sample->time_ns, more);
}

static struct clrtrace_error *add_tracing_sample(void *context, struct replay *replay,
						 const struct sample *sample)
{
	(void)replay;
	const struct slicer *slicer = context;
	const struct process_parts *parts = &slicer->parts[sample->thread->process->index];
	uint32_t index = part_at(parts, sample->time_ns);
	if (index != ID_NONE)
		add_weight(&parts->all.items[index].tracing,
			   shown_weight(slicer->trace, 1, sample->weight));
	return NULL;
}

struct clrtrace_error *slicer_create(const struct overview *overview, struct stack_tree *tree,
				     struct slicer **result)
{
	const struct analysis *analysis = overview->analysis;
	const struct trace *trace = analysis->trace;
	AUTO(slicer_free) struct slicer *slicer = new_array(1, sizeof(*slicer));
	TRY_ALLOC(slicer);
	*slicer = (struct slicer){.overview = overview, .trace = trace, .tree = tree};
	slicer->parts = new_array(trace->processes.count, sizeof(*slicer->parts));
	slicer->by_frame = new_array(frame_count(trace), sizeof(*slicer->by_frame));
	TRY_ALLOC(slicer->parts && slicer->by_frame);
	vec_each(timeline, &overview->timelines.all)
		TRY(make_parts(analysis, timeline, &slicer->parts[timeline->process->index]));
	struct sample_filter filter = analysis->selection.filter;
	TRY(replay_stacks(trace, &filter, NULL, add_total, slicer));
	TRY(replay_samples(trace, &filter, add_spread_sample, slicer));
	idmap_deinit(&slicer->spread);
	filter.only_apart = true;
	if (filter.apart && !analysis->selection.options->benchmark)
		TRY(replay_samples(trace, &filter, add_tracing_sample, slicer));
	*result = TAKE(slicer);
	return NULL;
}

// ---- The counters of one process ----

static uint64_t unresolved_key(const struct module *module, enum unresolved_reason reason,
			       enum area area)
{
	return idmap_pair((uint32_t)reason * AREA_COUNT + area, module ? module->index : ID_NONE);
}

// `*next` is the first counter that is free, here and below.
static struct clrtrace_error *
number_unresolved(struct slicer *slicer, const struct process_profile *profile, uint32_t *next)
{
	SCOPED(idmap_deinit) struct idmap rows = {0};
	vec_each(row, &profile->unresolved_rows)
		TRY(idmap_put(&rows, unresolved_key(row->module, row->reason, row->area),
			      (*next)++));
	for (frame_id frame = 0; frame < frame_count(slicer->trace); frame++) {
		const struct location *location = frame_location(slicer->trace, frame);
		uint32_t self = location ? ID_NONE : *next;
		if (location && !location->version)
			self = idmap_get(&rows, unresolved_key(location->module, location->reason,
							       location->area));
		slicer->by_frame[frame] = (struct frame_counters){self == ID_NONE ? 0 : self, 0};
	}
	++*next;
	return NULL;
}

static void number_methods(struct slicer *slicer, const struct process_overview *process,
			   uint32_t *next)
{
	uint32_t inclusive = *next;
	*next += (uint32_t)process->methods.count;
	vec_each(listed, &process->methods) {
		method_each_version(version, listed->row->method) {
			if (listed->subject != FRAME_ALL)
				slicer->by_frame[frame_of_location(version->location)] =
					(struct frame_counters){*next, inclusive};
			++*next;
		}
		inclusive++;
	}
}

// The counters of a flame graph's nodes.
struct node_counters {
	uint32_t root;
	struct idmap children; // by the parent's counter, and frame
};

static void node_counters_deinit(struct node_counters *counters)
{
	idmap_deinit(&counters->children);
}

static struct clrtrace_error *number_nodes(const struct pruned_tree *flame, uint32_t *next,
					   struct node_counters *counters)
{
	counters->root = *next;
	AUTO_VEC VEC(uint32_t) above = {0};
	vec_each(node, &flame->nodes) {
		above.count = MIN(above.count, node->depth);
		if (above.count)
			TRY(idmap_put(&counters->children,
				      idmap_pair(*vec_last(&above), node->frame), *next));
		TRY(vec_push(&above, (*next)++));
	}
	return NULL;
}

// Of the node where a stack of the graph ends.
static uint32_t last_node(const struct node_counters *counters, const frame_list *frames)
{
	uint32_t node = counters->root;
	vec_each(frame, frames) {
		uint32_t child = idmap_get(&counters->children, idmap_pair(node, *frame));
		if (child == ID_NONE)
			return idmap_get(&counters->children, idmap_pair(node, FRAME_MERGED));
		node = child;
	}
	return node;
}

static struct clrtrace_error *number_counters(struct slicer *slicer,
					      const struct process_overview *process)
{
	uint32_t next = COUNTER_UNRESOLVED;
	TRY(number_unresolved(slicer, process->profile, &next));
	number_methods(slicer, process, &next);
	SCOPED(node_counters_deinit) struct node_counters running = {0};
	SCOPED(node_counters_deinit) struct node_counters all = {0};
	TRY(number_nodes(&process->flame, &next, &running));
	TRY(number_nodes(&process->flame_with_waits, &next, &all));
	for (size_t i = 0; i < slicer->sums.count; i++) {
		const struct stack_sum *sum = &slicer->tree->sums.items[i];
		if (sum->owner != process->profile->process->index)
			continue;
		TRY(stack_tree_frames(slicer->tree, sum->stack, &slicer->frames));
		slicer->sums.items[i].node = sum->series == SERIES_WAITING
						     ? ID_NONE
						     : last_node(&running, &slicer->frames);
		slicer->sums.items[i].node_with_waits = last_node(&all, &slicer->frames);
	}
	slicer->row.count = 0;
	while (slicer->row.count < next)
		TRY(vec_push(&slicer->row, (struct counter_sum){0}));
	return NULL;
}

// ---- Its rows ----

static void count_running(struct counter_sum *row, const struct location *leaf, uint64_t weight)
{
	enum tier tier = leaf && leaf->version ? leaf->version->tier : TIER_COUNT;
	if (leaf && leaf->reason == UNRESOLVED_RUNTIME_STUB)
		tier = TIER_STUB;
	if (tier <= TIER_STUB)
		add_weight(&row[tier].weight, weight);
	if (tier >= TIER_STUB)
		add_weight(&row[COUNTER_AREAS + (leaf ? leaf->area : AREA_UNKNOWN)].weight, weight);
}

static struct clrtrace_error *count_cell(struct slicer *slicer, const struct sum_weight *cell)
{
	struct counter_sum *row = slicer->row.items;
	const struct sliced_sum *sum = &slicer->sums.items[cell->sum];
	bool waits = slicer->tree->sums.items[cell->sum].series == SERIES_WAITING;
	TRY(stack_tree_frames(slicer->tree, slicer->tree->sums.items[cell->sum].stack,
			      &slicer->frames));
	vec_each(frame, &slicer->frames) {
		uint32_t inclusive = slicer->by_frame[*frame].inclusive;
		if (inclusive && row[inclusive].last_cell != cell) {
			row[inclusive].last_cell = cell;
			add_weight(&row[inclusive].weight, cell->weight);
		}
	}
	frame_id leaf = *vec_last(&slicer->frames);
	if (waits)
		add_weight(&row[COUNTER_WAITING].weight, cell->weight);
	else
		count_running(row, frame_location(slicer->trace, leaf), cell->weight);
	uint32_t self = slicer->by_frame[leaf].self;
	if (self && (!waits || slicer->overview->traits[leaf].named))
		add_weight(&row[self].weight, cell->weight);
	if (sum->node != ID_NONE)
		add_weight(&row[sum->node].weight, cell->weight);
	if (sum->node_with_waits != ID_NONE)
		add_weight(&row[sum->node_with_waits].weight, cell->weight);
	return NULL;
}

static void add_number(struct text *text, uint64_t number)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
	for (; number >= 32; number /= 32)
		text_add_char(text, digits[32 + number % 32]);
	text_add_char(text, digits[number]);
}

// Leaves the counters at 0.
static void write_row(struct slicer *slicer, struct text *text)
{
	uint64_t skipped = 0;
	vec_each(counter, &slicer->row) {
		if (counter->weight) {
			if (skipped)
				add_number(text, 2 * skipped + 1);
			add_number(text, 2 * MIN(counter->weight, UINT64_MAX / 2));
		}
		skipped = counter->weight ? 0 : skipped + 1;
		*counter = (struct counter_sum){0};
	}
}

// Makes slices of `buckets` each, whose edges are as round as those. Gives up past `bytes`.
static struct clrtrace_error *cut_slices(struct slicer *slicer, struct process_overview *process,
					 int64_t buckets, size_t bytes)
{
	const struct process_parts *parts = &slicer->parts[process->profile->process->index];
	const struct timeline *timeline = process->timeline;
	struct slices *slices = &process->slices;
	if (__builtin_mul_overflow(buckets, timeline->bucket_ns, &slices->step_ns))
		slices->step_ns = TIME_MAX;
	int64_t origin_ns = MIN(timeline->start_ns, slicer->trace->start_ns);
	text_cut(&slices->rows, 0);
	slices->edges_ns.count = 0;
	TRY(vec_push(&slices->edges_ns, parts->all.items->from_ns));
	vec_each(part, &parts->all) {
		vec_each(cell, &part->cells)
			TRY(count_cell(slicer, cell));
		add_weight(&slicer->row.items[COUNTER_TRACING].weight, part->tracing);
		bool last = part == vec_last(&parts->all);
		int64_t edge_ns = last ? parts->until_ns : part[1].from_ns;
		if (!last && edge_ns != parts->warm_ns && (edge_ns - origin_ns) % slices->step_ns)
			continue;
		TRY(vec_push(&slices->edges_ns, edge_ns));
		write_row(slicer, &slices->rows);
		if (last || slices->rows.size > bytes)
			break;
		text_add_char(&slices->rows, ' ');
	}
	TRY(text_check(&slices->rows));
	return interrupt_check();
}

struct clrtrace_error *slicer_cut(struct slicer *slicer, struct process_overview *process,
				  size_t bytes)
{
	static const int64_t widths[] = {1, 2, 5, 10, 20, 50, 100};
	TRY(number_counters(slicer, process));
	for (size_t i = 0; i < COUNT_OF(widths); i++) {
		TRY(cut_slices(slicer, process, widths[i], bytes));
		if (process->slices.rows.size <= bytes)
			return NULL;
	}
	return cut_slices(slicer, process, 250, SIZE_MAX); // wider than a timeline
}
