// An annotation as clrtrace.annotate/1, and for people.
#pragma once

#include "commands/annotate/annotation.h"
#include "render/page.h"

void write_annotate_json(struct out *out, const struct analysis *analysis,
			 const struct annotation *annotation);

void write_annotate_page(struct page *page, const struct analysis *analysis,
			 const struct annotation *annotation);
