#include "commands/annotate/assembly.h"

static int compare_methods(const void *first, const void *second)
{
	const struct annotated_method *a = first, *b = second;
	ORDER_BY(b->self.weight, a->self.weight);
	ORDER_BY(b->self.samples, a->self.samples);
	ORDER_BY(a->process->index, b->process->index);
	ORDER_BY(compare_text(a->method->full_name, b->method->full_name), 0);
	return COMPARE(a->method->index, b->method->index);
}

static struct clrtrace_error *list_methods(struct annotation *annotation,
					   const struct analysis *analysis, size_t top)
{
	vec_each(profile, &analysis->profile.processes) {
		vec_each(row, &profile->methods)
			TRY(vec_push(&annotation->methods,
				     (struct annotated_method){.process = profile->process,
							       .method = row->method,
							       .self = row->self}));
	}
	if (!annotation->methods.count)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "no method of %s matches: `clrtrace report` lists their names",
				 analysis->trace->path);
	vec_sort(&annotation->methods, compare_methods);
	annotation->matched = annotation->methods.count;
	annotation->methods.count = MIN(annotation->matched, top);
	annotation->sampled = vec_partition(&annotation->methods, method, method->self.samples);
	const struct process *only = annotation->methods.items[0].process;
	vec_each(method, &annotation->methods)
		only = method->process == only ? only : NULL;
	vec_each(profile, &analysis->profile.processes) {
		if (annotation->methods.count && profile->process == only)
			annotation->profile = profile;
	}
	return NULL;
}

struct instruction_counter {
	struct annotated_version **versions; // by location id
	struct idmap hot, cold; // by location id and offset, into that version's instructions
};

static void counting_deinit(struct instruction_counter *counting)
{
	free(counting->versions);
	idmap_deinit(&counting->hot);
	idmap_deinit(&counting->cold);
}

static struct clrtrace_error *count_sample(void *context, struct replay *replay,
					   const struct sample *sample)
{
	struct instruction_counter *counting = context;
	uint64_t address;
	location_id location = replay_leaf(replay, sample, &address);
	struct annotated_version *annotated = counting->versions[location];
	if (!annotated)
		return NULL;
	const struct version *version = annotated->version;
	bool cold = address - version->cold_address < version->cold_size;
	tally_add(&annotated->self, tally_of(sample));
	annotated->cold_samples += cold;
	if (version->made_up || (!cold && address - version->address >= version->size))
		return NULL;

	uint32_t offset = (uint32_t)(address - (cold ? version->cold_address : version->address));
	struct idmap *instructions = cold ? &counting->cold : &counting->hot;
	uint32_t index;
	TRY(idmap_intern(instructions, idmap_pair(location, offset), annotated->instructions.count,
			 &index));
	if (index == annotated->instructions.count)
		TRY(vec_push(&annotated->instructions,
			     (struct instruction){
				     .cold = cold, .offset = offset, .il_offset = IL_NO_MAPPING}));
	tally_add(&annotated->instructions.items[index].self, tally_of(sample));
	return NULL;
}

static struct clrtrace_error *count_instructions(struct annotation *annotation,
						 const struct analysis *analysis)
{
	SCOPED(counting_deinit) struct instruction_counter counting = {0};
	counting.versions = new_array(analysis->trace->locations.count, sizeof(*counting.versions));
	TRY_ALLOC(counting.versions);
	vec_each(method, &annotation->methods) {
		vec_each(annotated, &method->versions) {
			location_id location = annotated->version->location;
			if (analysis->trace->locations.items[location].version ==
			    annotated->version)
				counting.versions[location] = annotated;
		}
	}
	return replay_samples(analysis->trace, &analysis->selection.filter, count_sample,
			      &counting);
}

static int compare_instructions(const void *first, const void *second)
{
	const struct instruction *a = first, *b = second;
	ORDER_BY(a->cold, b->cold);
	return COMPARE(a->offset, b->offset);
}

static int compare_weights(const void *first, const void *second)
{
	const struct instruction *a = first, *b = second;
	ORDER_BY(b->self.weight, a->self.weight);
	return compare_instructions(a, b);
}

static struct clrtrace_error *locate(struct annotated_method *method, struct sources *sources)
{
	vec_each(annotated, &method->versions) {
		if (!annotated->instructions.count)
			continue;
		vec_sort(&annotated->instructions, compare_weights);
		for (uint32_t rank = 0; rank < annotated->instructions.count; rank++)
			annotated->instructions.items[rank].rank = rank;
		vec_sort(&annotated->instructions, compare_instructions);
		const struct source_map *map;
		TRY(sources_map(sources, method->process, annotated->version, &map));
		TRY(instructions_locate(annotated, map));
		if (map->pdb)
			method->pdb = map->pdb;
		vec_each(line, &annotated->lines)
			TRY(vec_push(&method->lines, *line));
	}
	lines_merge(&method->lines);
	method->without_line = method->self;
	vec_each(line, &method->lines) {
		method->without_line.samples -= line->self.samples;
		method->without_line.weight -= MIN(line->self.weight, method->without_line.weight);
	}
	return interrupt_check();
}

struct clrtrace_error *annotation_init(struct annotation *annotation,
				       const struct analysis *analysis, size_t top,
				       struct sources *sources)
{
	TRY(list_methods(annotation, analysis, top));
	return annotation_fill(annotation, analysis, sources);
}

struct clrtrace_error *annotation_fill(struct annotation *annotation,
				       const struct analysis *analysis, struct sources *sources)
{
	vec_each(method, &annotation->methods) {
		method_each_version(version, method->method)
			TRY(vec_push(&method->versions,
				     (struct annotated_version){.version = version}));
	}
	TRY(annotation_add_inlining(annotation, analysis));
	TRY(count_instructions(annotation, analysis));
	vec_each(method, &annotation->methods)
		TRY(locate(method, sources));
	return NULL;
}

void annotation_deinit(struct annotation *annotation)
{
	vec_each(method, &annotation->methods) {
		vec_each(annotated, &method->versions) {
			vec_free(&annotated->instructions);
			vec_free(&annotated->lines);
			assembly_destroy(annotated->assembly);
			free(annotated->unreadable);
			vec_free(&annotated->inlining);
			vec_free(&annotated->inlinees);
			vec_free(&annotated->refusals);
		}
		vec_free(&method->versions);
		vec_free(&method->lines);
	}
	vec_free(&annotation->methods);
}

struct clrtrace_error *annotation_add_findings(struct analysis *analysis,
					       const finding_list *findings)
{
	if (trace_samples_all_threads(analysis->trace)) {
		// It stands in for the report's, which is about methods.
		size_t kept = 0;
		vec_each(finding, &analysis->findings) {
			if (finding->id != FINDING_SAFEPOINT_BIAS)
				analysis->findings.items[kept++] = *finding;
		}
		analysis->findings.count = kept;
		TRY(vec_push(&analysis->findings,
			     finding_of(PID_UNKNOWN, FINDING(SAFEPOINT_OFFSETS))));
	}
	vec_each(finding, findings)
		TRY(vec_push(&analysis->findings, *finding));
	return analysis_settle_findings(analysis);
}
