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
	if (index == samples->tallies.count)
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

static struct clrtrace_error *add_inlining(struct annotated_version *annotated,
					   const struct process *process,
					   const struct profile *profile,
					   struct callee_samples *samples)
{
	annotated->inlining_known = version_inlinings_known(process, annotated->version);
	annotated->inlining_lost = !annotated->inlining_known && process->coverage.inlining &&
				   tier_is_jitted(annotated->version->tier);
	if (!annotated->inlining_known)
		return NULL;
	TRY(inlining_tree_fill(&annotated->inlining, annotated->version));
	vec_each(node, &annotated->inlining) {
		struct inlinee_total total = {.inlining = *node->inlining, .times = 1};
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
	vec_each(method, &annotation->methods) {
		vec_each(annotated, &method->versions)
			TRY(add_inlining(annotated, method->process, &analysis->profile, &samples));
	}
	return NULL;
}
