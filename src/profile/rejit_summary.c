#include "profile/rejit_summary.h"

#include "base/hash.h"

static int compare_sequences(const struct method *first, const struct method *second)
{
	const struct version *a = first->versions, *b = second->versions;
	for (; a && b; a = a->next, b = b->next)
		ORDER_BY(a->tier, b->tier);
	return !b - !a;
}

static int compare_counts(const void *first, const void *second)
{
	const struct sequence_count *a = first, *b = second;
	ORDER_BY(b->methods, a->methods);
	return compare_sequences(a->example, b->example);
}

static struct clrtrace_error *count_sequence(struct rejit_summary *summary, struct idmap *known,
					     const struct method *method)
{
	uint64_t key = 0;
	method_each_version(version, method)
		key = hash_bytes((uint64_t[]){key, version->tier}, 2 * sizeof(uint64_t));
	for (;; key++) {
		uint32_t position = idmap_get(known, key);
		if (position == ID_NONE)
			break;
		struct sequence_count *count = &summary->sequences.items[position];
		if (compare_sequences(count->example, method) == 0) {
			count->methods++;
			return NULL;
		}
	}
	TRY(idmap_put(known, key, (uint32_t)summary->sequences.count));
	return vec_push(&summary->sequences, (struct sequence_count){method, 1});
}

static int compare_timed(const void *first, const void *second)
{
	const struct version *a = *(const struct version *const *)first;
	const struct version *b = *(const struct version *const *)second;
	ORDER_BY(b->jit_ns, a->jit_ns);
	return COMPARE(a->location, b->location);
}

bool rejit_has_version(const struct selection *selection, const struct version *version)
{
	const struct selection_options *options = selection->options;
	if (!selection_has_tier(options, version->tier))
		return false;
	return (!options->has_from && !options->has_to) ||
	       (version->load_ns != TIME_UNKNOWN &&
		span_holds(selection_window(options, selection->trace->start_ns),
			   version->load_ns));
}

static bool rejit_has_method(const struct selection *selection, const struct method *method)
{
	method_each_version(version, method) {
		if (rejit_has_version(selection, version))
			return selection_has_method(selection, method);
	}
	return false;
}

static struct clrtrace_error *count_versions(struct rejit_summary *summary,
					     const struct selection *selection,
					     const struct method *method)
{
	method_each_version(version, method) {
		if (!rejit_has_version(selection, version))
			continue;
		summary->versions_by_tier[version->tier]++;
		if (version->jit_ns == TIME_UNKNOWN)
			continue;
		int64_t jit_ns = time_clamp(version->jit_ns);
		summary->jit_ns = time_clamp(summary->jit_ns + jit_ns);
		summary->jit_ns_by_tier[version->tier] =
			time_clamp(summary->jit_ns_by_tier[version->tier] + jit_ns);
		TRY(vec_push(&summary->timed, version));
	}
	return NULL;
}

static struct clrtrace_error *pair_markers(tiering_interval_list *intervals,
					   const struct process *process, enum marker_kind start,
					   enum marker_kind end)
{
	vec_each(marker, &process->markers) {
		if (marker->kind == start)
			TRY(vec_push(intervals,
				     (struct tiering_interval){marker->at.time_ns, TIME_UNKNOWN,
							       marker->value, 0}));
		if (marker->kind != end)
			continue;
		if (!marker->paired || !intervals->items)
			TRY(vec_push(intervals,
				     (struct tiering_interval){.start_ns = TIME_UNKNOWN}));
		vec_last(intervals)->end_ns = marker->at.time_ns;
		vec_last(intervals)->methods = marker->value;
	}
	return NULL;
}

// One that lacks its end lasts for good, and one that lacks its start is only its end.
static void keep_in_window(tiering_interval_list *intervals, struct span window)
{
	size_t kept = 0;
	vec_each(item, intervals) {
		struct span span = {item->start_ns == TIME_UNKNOWN ? item->end_ns : item->start_ns,
				    item->end_ns == TIME_UNKNOWN ? TIME_NEVER : item->end_ns + 1};
		if (spans_meet(span, window))
			intervals->items[kept++] = *item;
	}
	intervals->count = kept;
}

struct clrtrace_error *rejit_summary_init(struct rejit_summary *summary,
					  const struct selection *selection,
					  const struct process *process)
{
	*summary = (struct rejit_summary){0};
	SCOPED(idmap_deinit) struct idmap known = {0};
	vec_each(method, &process->methods) {
		bool compiled = method_is_managed(*method) || (*method)->thunk == MAYBE_YES;
		if (!compiled || !rejit_has_method(selection, *method))
			continue;
		TRY(vec_push(&summary->methods, *method));
		TRY(count_sequence(summary, &known, *method));
		TRY(count_versions(summary, selection, *method));
	}
	vec_sort(&summary->sequences, compare_counts);
	vec_sort(&summary->timed, compare_timed);
	TRY(pair_markers(&summary->pauses, process, MARKER_TIERING_PAUSE, MARKER_TIERING_RESUME));
	TRY(pair_markers(&summary->batches, process, MARKER_BATCH_START, MARKER_BATCH_STOP));
	struct span window = selection_window(selection->options, selection->trace->start_ns);
	keep_in_window(&summary->pauses, window);
	keep_in_window(&summary->batches, window);
	return selection_check(selection);
}

void rejit_summary_deinit(struct rejit_summary *summary)
{
	vec_free(&summary->methods);
	vec_free(&summary->sequences);
	vec_free(&summary->pauses);
	vec_free(&summary->batches);
	vec_free(&summary->timed);
}

struct clrtrace_error *rejit_summaries_init(rejit_summary_list *summaries,
					    const struct analysis *analysis)
{
	vec_each(profile, &analysis->profile.processes) {
		TRY(vec_push(summaries, (struct rejit_summary){0}));
		TRY(rejit_summary_init(vec_last(summaries), &analysis->selection,
				       profile->process));
	}
	return NULL;
}

void rejit_summaries_deinit(rejit_summary_list *summaries)
{
	vec_each(summary, summaries)
		rejit_summary_deinit(summary);
	vec_free(summaries);
}

int64_t rejit_percentile_ns(const struct rejit_summary *summary, unsigned percent)
{
	size_t count = summary->timed.count;
	if (!count)
		return TIME_UNKNOWN;
	size_t rank = MAX((count * percent + 99) / 100, 1);
	return summary->timed.items[count - rank]->jit_ns;
}
