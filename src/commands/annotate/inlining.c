// What the JIT inlined into each version, and what it refused.
#include "base/hash.h"
#include "commands/annotate/annotate.h"

static int compare_names(const struct method_name *a, const struct method_name *b)
{
	ORDER_BY(compare_text(a->type, b->type), 0);
	ORDER_BY(compare_text(a->method, b->method), 0);
	return compare_text(a->signature, b->signature);
}

static int compare_inlinees(const void *first, const void *second)
{
	const struct inlinee_total *a = first, *b = second;
	ORDER_BY(b->callee.weight, a->callee.weight);
	ORDER_BY(compare_names(&a->inlining.inlinee, &b->inlining.inlinee), 0);
	ORDER_BY(compare_names(&a->inlining.inliner, &b->inlining.inliner), 0);
	return compare_text(a->inlining.refusal, b->inlining.refusal);
}

static void merge_inlinees(inlinee_list *list)
{
	vec_sort(list, compare_inlinees);
	size_t kept = 0;
	vec_each(inlinee, list) {
		if (kept && compare_inlinees(&list->items[kept - 1], inlinee) == 0)
			list->items[kept - 1].times++;
		else
			list->items[kept++] = *inlinee;
	}
	list->count = kept;
}

// The inclusive samples of methods, by name: the events give a callee no MethodID.
struct callee_samples {
	struct idmap by_name;
	VEC(struct sample_tally) tallies;
	bool counted;
};

static void callee_samples_deinit(struct callee_samples *samples)
{
	idmap_deinit(&samples->by_name);
	vec_free(&samples->tallies);
}

// With `shared`, the key is that of the code that a generic type's reference instantiations share.
static uint64_t name_key(const struct process *process, const struct method_name *name, bool shared)
{
	const char *type = name->type ? name->type : "", *method = name->method ? name->method : "";
	const char *signature = bare_signature(name);
	const uint64_t parts[] = {process->index, shared,
				  hash_bytes(type, shared ? strcspn(type, "[") : strlen(type)),
				  hash_bytes(method, strlen(method)),
				  hash_bytes(signature, strlen(signature))};
	return hash_bytes(parts, sizeof(parts));
}

static struct clrtrace_error *count_callee(struct callee_samples *samples, uint64_t key,
					   struct sample_tally tally)
{
	uint32_t index;
	TRY(idmap_intern(&samples->by_name, key, samples->tallies.count, &index));
	if (index >= samples->tallies.count)
		return vec_push(&samples->tallies, tally);
	tally_add(&samples->tallies.items[index], tally);
	return NULL;
}

static struct clrtrace_error *count_callees(struct callee_samples *samples,
					    const struct profile *profile)
{
	samples->counted = true;
	vec_each(selected, &profile->processes) {
		const struct process *process = selected->process;
		vec_each(method, &process->methods) {
			const struct method_name *name = &(*method)->name;
			struct sample_tally tally = profile->inclusive[(*method)->index];
			TRY(count_callee(samples, name_key(process, name, false), tally));
			if (name->type && strstr(name->type, "System.__Canon"))
				TRY(count_callee(samples, name_key(process, name, true), tally));
		}
	}
	return NULL;
}

static struct sample_tally samples_of(const struct callee_samples *samples,
				      const struct process *process, const struct method_name *name)
{
	uint32_t index = idmap_get(&samples->by_name, name_key(process, name, false));
	if (index == ID_NONE)
		index = idmap_get(&samples->by_name, name_key(process, name, true));
	return index < samples->tallies.count ? samples->tallies.items[index]
					      : (struct sample_tally){0};
}

// Once the JIT finds that a method can never be inlined, the runtime marks it as NoInlining does,
// and every later refusal has these words.
#define CACHED_REFUSAL "noinline per IL/cached result"

// Whether RyuJIT gives this reason only for the callee itself, and never for one call site.
static bool is_cached_later(const char *refusal)
{
	static const char *const reasons[] = {
		"has exception handling", "has endfilter",
		"has endfinally",	  "has leave",
		"is synchronized",	  "no return opcode",
		"does not return",	  "localloc size too large",
		"maxstack too big",	  "uses stack crawl mark",
		"too many arguments",	  "too many basic blocks",
		"too many il bytes",	  "explicit tail prefix in callee"};
	for (size_t i = 0; i < COUNT_OF(reasons); i++) {
		if (same_text(refusal, reasons[i]))
			return true;
	}
	return false;
}

// Those refusals of one process, by the name of the callee.
struct cached_reasons {
	const struct process *process;
	struct idmap by_name;
	VEC(const char *) reasons;
};

static void cached_reasons_deinit(struct cached_reasons *cached)
{
	idmap_deinit(&cached->by_name);
	vec_free(&cached->reasons);
}

static struct clrtrace_error *note_cached_reasons(struct cached_reasons *cached,
						  const struct version_details *details)
{
	for (uint32_t i = 0; details && i < details->inlining_count; i++) {
		const struct inlining *inlining = &details->inlinings[i];
		if (!is_cached_later(inlining->refusal))
			continue;
		uint32_t index;
		TRY(idmap_intern(&cached->by_name,
				 name_key(cached->process, &inlining->inlinee, false),
				 cached->reasons.count, &index));
		if (index == cached->reasons.count)
			TRY(vec_push(&cached->reasons, inlining->refusal));
	}
	return NULL;
}

static struct clrtrace_error *find_cached_reason(struct cached_reasons *cached,
						 const struct process *process,
						 struct inlining_node *node)
{
	if (!same_text(node->inlining->refusal, CACHED_REFUSAL))
		return NULL;
	if (cached->process != process) {
		cached_reasons_deinit(cached);
		*cached = (struct cached_reasons){.process = process};
		vec_each(method, &process->methods) {
			method_each_version(version, *method)
				TRY(note_cached_reasons(cached, version->details));
		}
	}
	uint32_t index =
		idmap_get(&cached->by_name, name_key(process, &node->inlining->inlinee, false));
	node->cached_reason = index < cached->reasons.count ? cached->reasons.items[index] : NULL;
	return NULL;
}

static struct clrtrace_error *add_inlining(struct annotated_version *annotated,
					   const struct process *process,
					   const struct profile *profile,
					   struct callee_samples *samples,
					   struct cached_reasons *cached)
{
	annotated->inlining_known = version_inlinings_known(process, annotated->version);
	annotated->inlining_lost = !annotated->inlining_known && process->coverage.inlining &&
				   tier_is_jitted(annotated->version->tier);
	if (!annotated->inlining_known)
		return NULL;
	TRY(inlining_tree_fill(&annotated->inlining, annotated->version));
	vec_each(node, &annotated->inlining) {
		TRY(find_cached_reason(cached, process, node));
		struct inlinee_total total = {.inlining = *node->inlining,
					      .cached_reason = node->cached_reason,
					      .times = 1};
		if (!total.inlining.refusal) {
			TRY(vec_push(&annotated->inlinees, total));
			continue;
		}
		if (!samples->counted)
			TRY(count_callees(samples, profile));
		total.callee = samples_of(samples, process, &total.inlining.inlinee);
		TRY(vec_push(&annotated->refusals, total));
	}
	merge_inlinees(&annotated->inlinees);
	merge_inlinees(&annotated->refusals);
	return NULL;
}

struct clrtrace_error *annotation_add_inlining(struct annotation *annotation,
					       const struct analysis *analysis)
{
	SCOPED(callee_samples_deinit) struct callee_samples samples = {0};
	SCOPED(cached_reasons_deinit) struct cached_reasons cached = {0};
	vec_each(method, &annotation->methods) {
		vec_each(annotated, &method->versions)
			TRY(add_inlining(annotated, method->process, &analysis->profile, &samples,
					 &cached));
	}
	return NULL;
}
