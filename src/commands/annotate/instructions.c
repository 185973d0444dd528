#include "commands/annotate/annotate.h"

// Of entries at one offset, all but the last cover no code.
static int32_t find_il_offset(const struct source_map *map, const struct version *version,
			      const struct instruction *instruction)
{
	// Without its hot part, a cold part has no place in the map.
	if (!version->size)
		return IL_NO_MAPPING;
	uint64_t offset = (uint64_t)instruction->offset + (instruction->cold ? version->size : 0);
	size_t begun = vec_partition(&map->il, entry, entry->native_offset <= offset);
	if (!begun || offset >= map->il_end || map->il.items[begun - 1].il_offset < IL_EPILOG)
		return IL_NO_MAPPING;
	return map->il.items[begun - 1].il_offset;
}

void instruction_locate(struct instruction *instruction, const struct version *version,
			const struct source_map *map)
{
	instruction->il_offset = find_il_offset(map, version, instruction);
	size_t begun = vec_partition(&map->points, point,
				     point->il_offset <= (int64_t)instruction->il_offset);
	if (!begun || !map->points.items[begun - 1].line)
		return;
	instruction->file = map->points.items[begun - 1].file;
	instruction->line = map->points.items[begun - 1].line;
}

struct clrtrace_error *instructions_locate(struct annotated_version *annotated,
					   const struct source_map *map)
{
	if (!map->il.count)
		return NULL;
	annotated->il_source = map->il_from_image ? IL_FROM_IMAGE : IL_FROM_TRACE;
	vec_each(instruction, &annotated->instructions) {
		instruction_locate(instruction, annotated->version, map);
		if (!instruction->line)
			continue;
		TRY(vec_push(&annotated->lines,
			     (struct line_total){instruction->file, instruction->line,
						 instruction->self}));
	}
	lines_merge(&annotated->lines);
	return NULL;
}

static int compare_lines(const void *first, const void *second)
{
	const struct line_total *a = first, *b = second;
	ORDER_BY(compare_text(a->file, b->file), 0);
	return COMPARE(a->line, b->line);
}

static int compare_weights(const void *first, const void *second)
{
	const struct line_total *a = first, *b = second;
	ORDER_BY(b->self.weight, a->self.weight);
	return compare_lines(a, b);
}

void lines_merge(line_list *lines)
{
	vec_sort(lines, compare_lines);
	size_t kept = 0;
	vec_each(line, lines) {
		if (kept && compare_lines(&lines->items[kept - 1], line) == 0)
			tally_add(&lines->items[kept - 1].self, line->self);
		else
			lines->items[kept++] = *line;
	}
	lines->count = kept;
	vec_sort(lines, compare_weights);
}

static int compare_names(const struct method_name *a, const struct method_name *b)
{
	ORDER_BY(compare_text(a->type, b->type), 0);
	ORDER_BY(compare_text(a->method, b->method), 0);
	return compare_text(a->signature, b->signature);
}

static int compare_inlinees(const void *first, const void *second)
{
	const struct inlinee_total *a = first, *b = second;
	ORDER_BY(compare_names(&a->inlining.inlinee, &b->inlining.inlinee), 0);
	return compare_names(&a->inlining.inliner, &b->inlining.inliner);
}

struct clrtrace_error *inlinees_total(struct annotated_version *annotated,
				      const struct process *process)
{
	const struct version_details *details = annotated->version->details;
	annotated->inlining_known = version_inlinings_known(process, annotated->version);
	for (uint32_t i = 0; details && i < details->inlining_count; i++)
		TRY(vec_push(&annotated->inlinees,
			     (struct inlinee_total){details->inlinings[i], 1}));
	vec_sort(&annotated->inlinees, compare_inlinees);
	struct inlinee_total *all = annotated->inlinees.items;
	size_t kept = 0;
	vec_each(inlinee, &annotated->inlinees) {
		if (kept && compare_inlinees(&all[kept - 1], inlinee) == 0)
			all[kept - 1].times++;
		else
			all[kept++] = *inlinee;
	}
	annotated->inlinees.count = kept;
	return NULL;
}
