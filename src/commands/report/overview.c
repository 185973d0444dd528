#include "commands/report/overview.h"
#include "render/html/shell.h"

static struct clrtrace_error *add_process(struct overview *overview,
					  const struct process_profile *profile)
{
	if (overview->processes.count == OVERVIEW_PROCESSES) {
		overview->processes_left_out++;
		return NULL;
	}
	TRY(vec_push(&overview->processes, (struct process_overview){.profile = profile}));
	return vec_push(&overview->timelines.all, (struct timeline){.process = profile->process});
}

// Those that ran .NET come first, so that a busy machine does not crowd them out.
static struct clrtrace_error *choose_processes(struct overview *overview)
{
	const struct profile *profile = &overview->analysis->profile;
	if (profile->primary)
		TRY(add_process(overview, profile->primary));
	for (int managed = 1; managed >= 0; managed--)
		vec_each(other, &profile->processes)
			if (other != profile->primary &&
			    other->process->runtime.present == managed &&
			    (other->total || other->methods.count))
				TRY(add_process(overview, other));
	return NULL;
}

// What one of several may have of `budget`: its part of three quarters, and of the rest an even
// one.
static size_t share_of(size_t budget, uint64_t part, uint64_t whole, size_t parties)
{
	double fraction = whole ? (double)part / (double)whole : 0;
	return (size_t)((double)budget * 0.75 * fraction) + budget / 4 / parties;
}

static int compare_by_position(const void *left, const void *right)
{
	return COMPARE(*(const struct method_row *const *)left,
		       *(const struct method_row *const *)right);
}

static int compare_by_interest(const void *left, const void *right)
{
	const struct method_row *a = *(const struct method_row *const *)left;
	const struct method_row *b = *(const struct method_row *const *)right;
	ORDER_BY(b->inclusive_weight, a->inclusive_weight);
	ORDER_BY(a->method->versions == a->method->last_version,
		 b->method->versions == b->method->last_version);
	return compare_by_position(left, right);
}

// Of the first `top`, keeps those with most inclusive weight, then those with several versions.
static struct clrtrace_error *
list_methods(struct overview *overview, struct process_overview *process, size_t top, size_t room)
{
	AUTO_VEC VEC(const struct method_row *) rows = {0};
	for (size_t i = 0; i < MIN(top, process->profile->methods.count); i++)
		TRY(vec_push(&rows, &process->profile->methods.items[i]));
	vec_sort(&rows, compare_by_interest);
	rows.count = MIN(rows.count, room);
	vec_sort(&rows, compare_by_position);
	vec_each(row, &rows) {
		frame_id subject = method_subject(overview->traits, (*row)->method);
		if (!overview->traits[subject].named)
			subject = FRAME_ALL;
		TRY(vec_push(&process->methods,
			     (struct listed_method){.row = *row, .subject = subject}));
	}
	return NULL;
}

struct call_edge {
	frame_id caller, callee;
	uint64_t weight;
	const struct stack_sum *last_sum;
};

typedef VEC(struct call_edge) edge_list;

static struct clrtrace_error *count_edges(const struct stack_tree *tree,
					  const struct frame_traits *traits, edge_list *edges)
{
	SCOPED(idmap_deinit) struct idmap by_ends = {0};
	AUTO_VEC frame_list frames = {0};
	vec_each(sum, &tree->sums) {
		TRY(stack_tree_frames(tree, sum->stack, &frames));
		for (size_t i = 1; i < frames.count; i++) {
			frame_id caller = traits[frames.items[i - 1]].subject;
			frame_id callee = traits[frames.items[i]].subject;
			uint32_t index;
			TRY(idmap_intern(&by_ends, idmap_pair(caller, callee), edges->count,
					 &index));
			if (index == edges->count)
				TRY(vec_push(edges, (struct call_edge){caller, callee, 0, NULL}));
			struct call_edge *edge = &edges->items[index];
			if (edge->last_sum != sum)
				add_weight(&edge->weight, sum->weight);
			edge->last_sum = sum;
		}
	}
	return NULL;
}

static void offer_link(struct call_links *links, struct call_link link)
{
	size_t at = MIN(links->count, OVERVIEW_LINKS);
	links->count++;
	for (; at && links->kept[at - 1].weight < link.weight; at--)
		if (at < OVERVIEW_LINKS)
			links->kept[at] = links->kept[at - 1];
	if (at < OVERVIEW_LINKS)
		links->kept[at] = link;
}

static struct clrtrace_error *link_methods(struct overview *overview, const struct stack_tree *tree)
{
	AUTO_VEC edge_list edges = {0};
	TRY(count_edges(tree, overview->traits, &edges));
	AUTO(free)
	struct listed_method **listed =
		new_array(frame_count(overview->analysis->trace), sizeof(*listed));
	TRY_ALLOC(listed);
	vec_each(process, &overview->processes)
		vec_each(method, &process->methods)
			listed[method->subject] = method;
	vec_each(edge, &edges) {
		if (listed[edge->callee])
			offer_link(&listed[edge->callee]->callers,
				   (struct call_link){edge->caller, edge->weight});
		if (listed[edge->caller])
			offer_link(&listed[edge->caller]->callees,
				   (struct call_link){edge->callee, edge->weight});
	}
	return NULL;
}

static void mention_nodes(struct overview *overview, const struct pruned_tree *tree)
{
	vec_each(node, &tree->nodes) {
		overview->mentioned[node->frame] = true;
		overview->mentioned[overview->traits[node->frame].subject] = true;
	}
}

static void mention_links(struct overview *overview, const struct call_links *links)
{
	for (size_t i = 0; i < MIN(links->count, OVERVIEW_LINKS); i++)
		overview->mentioned[links->kept[i].subject] = true;
}

static struct clrtrace_error *find_mentions(struct overview *overview)
{
	overview->mentioned = new_array(frame_count(overview->analysis->trace), sizeof(bool));
	TRY_ALLOC(overview->mentioned);
	vec_each(process, &overview->processes) {
		mention_nodes(overview, &process->flame);
		mention_nodes(overview, &process->flame_with_waits);
		vec_each(method, &process->methods) {
			overview->mentioned[method->subject] = true;
			mention_links(overview, &method->callers);
			mention_links(overview, &method->callees);
		}
	}
	return NULL;
}

static struct clrtrace_error *fill_processes(struct overview *overview,
					     const struct stack_tree *tree, struct slicer *slicer,
					     size_t top)
{
	uint64_t samples = 0, methods = 0;
	size_t count = overview->processes.count;
	vec_each(process, &overview->processes) {
		samples += process->profile->total;
		methods += MIN(top, process->profile->methods.count);
	}
	for (size_t i = 0; i < count; i++) {
		struct process_overview *process = &overview->processes.items[i];
		const struct process_profile *profile = process->profile;
		process->timeline = &overview->timelines.all.items[i];
		TRY(rejit_summary_init(&process->rejit, &overview->analysis->selection,
				       profile->process));
		size_t nodes = share_of(HTML_NODES, profile->total, samples, count);
		uint32_t owner = profile->process->index;
		TRY(stack_tree_flame(tree, owner, false, nodes, &process->flame));
		if (profile->waiting)
			TRY(stack_tree_flame(tree, owner, true, nodes, &process->flame_with_waits));
		size_t room =
			share_of(HTML_METHODS, MIN(top, profile->methods.count), methods, count);
		TRY(list_methods(overview, process, top, methods > HTML_METHODS ? room : top));
		if (profile->total)
			TRY(slicer_cut(slicer, process,
				       share_of(HTML_SLICE_BYTES, profile->total, samples, count)));
	}
	return NULL;
}

struct clrtrace_error *overview_init(struct overview *overview, const struct analysis *analysis,
				     size_t top)
{
	overview->analysis = analysis;
	TRY(frame_traits_create(analysis->trace, &overview->traits));
	frame_traits_mark_waits(overview->traits, &analysis->profile);
	TRY(choose_processes(overview));
	TRY(timelines_fill(&overview->timelines, &analysis->selection, overview->traits));
	SCOPED(stack_tree_deinit) struct stack_tree tree = {0};
	AUTO(slicer_free) struct slicer *slicer = NULL;
	TRY(slicer_create(overview, &tree, &slicer));
	TRY(fill_processes(overview, &tree, slicer, top));
	TRY(link_methods(overview, &tree));
	return find_mentions(overview);
}

void overview_deinit(struct overview *overview)
{
	vec_each(process, &overview->processes) {
		rejit_summary_deinit(&process->rejit);
		vec_free(&process->flame.nodes);
		vec_free(&process->flame_with_waits.nodes);
		vec_free(&process->methods);
		slices_deinit(&process->slices);
	}
	vec_free(&overview->processes);
	timelines_deinit(&overview->timelines);
	free(overview->traits);
	free(overview->mentioned);
}
