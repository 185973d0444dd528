// Works out the rest of an annotated version once its spots are counted. Private to annotation.c.
#pragma once

#include "commands/annotate/annotation.h"

// Gives each spot its IL offset and line, and totals the lines.
MUST_USE struct clrtrace_error *instructions_locate(struct annotated_version *annotated,
						    const struct source_map *map);

// Merges equal lines, and puts the hottest first.
void lines_settle(line_list *lines);

MUST_USE struct clrtrace_error *inlinees_total(struct annotated_version *annotated,
					       const struct process *process);
