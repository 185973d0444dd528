#include "commands/annotate/annotation.h"

#include "commands/annotate/instructions.h"
#include "findings/remedies.h"

static int compare_methods(const void *first, const void *second)
{
	const struct annotated_method *a = first, *b = second;
	ORDER_BY(b->samples, a->samples);
	ORDER_BY(a->process->index, b->process->index);
	ORDER_BY(compare_text(a->method->full_name, b->method->full_name), 0);
	return COMPARE(a->method->index, b->method->index);
}

static struct clrtrace_error *list_methods(struct annotation *annotation,
					   const struct report *report, size_t top)
{
	vec_each(profile, &report->profile.processes) {
		vec_each(row, &profile->methods)
			TRY(vec_push(&annotation->methods,
				     (struct annotated_method){.process = profile->process,
							       .method = row->method,
							       .samples = row->self.samples}));
	}
	if (!annotation->methods.count)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "no method of %s matches: `clrtrace report` lists their names",
				 report->trace->path);
	vec_sort(&annotation->methods, compare_methods);
	annotation->matched = annotation->methods.count;
	annotation->methods.count = MIN(annotation->matched, top);
	vec_each(method, &annotation->methods) {
		method_each_version(version, method->method) {
			TRY(vec_push(&method->versions,
				     (struct annotated_version){.version = version}));
			TRY(inlinees_total(vec_last(&method->versions), method->process));
		}
	}
	return NULL;
}

struct counting {
	struct annotated_version **versions; // by place id
	struct idmap hot, cold;		     // by place id and offset, into that version's spots
};

static void counting_deinit(struct counting *counting)
{
	free(counting->versions);
	idmap_deinit(&counting->hot);
	idmap_deinit(&counting->cold);
}

static struct clrtrace_error *count_sample(void *context, struct replay *replay,
					   const struct sample *sample)
{
	struct counting *counting = context;
	uint64_t address;
	place_id place = replay_leaf(replay, sample, &address);
	struct annotated_version *annotated = counting->versions[place];
	if (!annotated)
		return NULL;
	const struct version *version = annotated->version;
	bool cold = address - version->cold_address < version->cold_size;
	annotated->samples++;
	annotated->cold_samples += cold;
	if (version->made_up || (!cold && address - version->address >= version->size))
		return NULL;

	uint32_t offset = (uint32_t)(address - (cold ? version->cold_address : version->address));
	struct idmap *spots = cold ? &counting->cold : &counting->hot;
	uint32_t index = idmap_get(spots, idmap_pair(place, offset));
	if (index == ID_NONE) {
		index = (uint32_t)annotated->spots.count;
		TRY(vec_push(
			&annotated->spots,
			(struct spot){.cold = cold, .offset = offset, .il_offset = IL_NO_MAPPING}));
		TRY(idmap_put(spots, idmap_pair(place, offset), index));
	}
	struct spot *spot = &annotated->spots.items[index];
	spot->samples++;
	spot->weight = add_saturating(spot->weight, sample->weight);
	return NULL;
}

static struct clrtrace_error *count_spots(struct annotation *annotation,
					  const struct report *report)
{
	SCOPED(counting_deinit) struct counting counting = {0};
	counting.versions = new_array(report->trace->places.count, sizeof(*counting.versions));
	TRY_ALLOC(counting.versions);
	vec_each(method, &annotation->methods) {
		vec_each(annotated, &method->versions) {
			place_id place = annotated->version->place;
			if (report->trace->places.items[place].version == annotated->version)
				counting.versions[place] = annotated;
		}
	}
	return replay_samples(report->trace, &report->selection.filter, count_sample, &counting);
}

static int compare_spots(const void *first, const void *second)
{
	const struct spot *a = first, *b = second;
	ORDER_BY(a->cold, b->cold);
	return COMPARE(a->offset, b->offset);
}

static struct clrtrace_error *locate(struct annotated_method *method,
				     const struct source_mapper *mapper)
{
	vec_each(annotated, &method->versions) {
		if (!annotated->spots.count)
			continue;
		vec_sort(&annotated->spots, compare_spots);
		const struct source_map *map;
		TRY(mapper->map(mapper->context, method->process, annotated->version, &map));
		TRY(spots_locate(annotated, map));
		if (map->pdb)
			method->pdb = map->pdb;
		vec_each(line, &annotated->lines)
			TRY(vec_push(&method->lines, *line));
	}
	lines_settle(&method->lines);
	return interrupt_check();
}

struct clrtrace_error *annotation_init(struct annotation *annotation, const struct report *report,
				       size_t top, const struct source_mapper *mapper)
{
	TRY(list_methods(annotation, report, top));
	TRY(count_spots(annotation, report));
	vec_each(method, &annotation->methods)
		TRY(locate(method, mapper));
	return NULL;
}

void annotation_deinit(struct annotation *annotation)
{
	vec_each(method, &annotation->methods) {
		vec_each(annotated, &method->versions) {
			vec_free(&annotated->spots);
			vec_free(&annotated->lines);
			vec_free(&annotated->inlinees);
		}
		vec_free(&method->versions);
		vec_free(&method->lines);
	}
	vec_free(&annotation->methods);
}

// Keeps the worst first.
static struct clrtrace_error *insert_finding(finding_list *findings, struct finding finding)
{
	size_t at = vec_partition(findings, item, item->severity <= finding.severity);
	TRY(vec_push(findings, finding));
	memmove(&findings->items[at + 1], &findings->items[at],
		(findings->count - 1 - at) * sizeof(finding));
	findings->items[at] = finding;
	return NULL;
}

struct clrtrace_error *annotation_add_findings(struct report *report,
					       const struct finding *findings, size_t count)
{
	const struct finding safe_points = {
		.code = "safepoint_bias",
		.severity = SEVERITY_WARNING,
		.pid = PID_UNKNOWN,
		.message =
			"EventPipe stops a thread at a safe point before it takes a sample. These "
			"offsets are such points, often just after a call, and need not be the "
			"instructions or lines that took the time.",
		.remedy = remedy_for(LACK_TRUE_LEAVES, report->trace),
	};
	if (trace_samples_all_threads(report->trace)) {
		// It stands in for the report's, which is about methods.
		size_t kept = 0;
		vec_each(finding, &report->findings) {
			if (!same_text(finding->code, safe_points.code))
				report->findings.items[kept++] = *finding;
		}
		report->findings.count = kept;
		TRY(insert_finding(&report->findings, safe_points));
	}
	for (size_t i = 0; i < count; i++)
		TRY(insert_finding(&report->findings, findings[i]));
	return NULL;
}
