#include "commands/annotate/annotate.h"

// Optimized code shares an epilog among its returns, and the map gives it to any one of them. Only
// the end of the method stands for them all.
static bool is_unrelated_to_epilog(const struct source_map *map, const struct version *version,
				   size_t index)
{
	if (version->tier == TIER_0 || version->tier == TIER_0_INSTRUMENTED ||
	    version->tier == TIER_MIN_OPTS || !il_entry_is_epilog(map, index))
		return false;
	vec_each(entry, &map->il) {
		if (entry->il_offset > map->il.items[index].il_offset)
			return true;
	}
	return false;
}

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
	return is_unrelated_to_epilog(map, version, begun - 1) ? IL_EPILOG
							       : map->il.items[begun - 1].il_offset;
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
