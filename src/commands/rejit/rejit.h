// What the JIT did, as clrtrace.rejit/1 and for people. `summaries` has one entry for each process
// of the profile.
#pragma once

#include "profile/rejit_summary.h"
#include "render/page.h"

void write_rejit_json(struct out *out, const struct analysis *analysis,
		      const struct rejit_summary *summaries, size_t top);
void write_rejit_page(struct page *page, const struct analysis *analysis,
		      const struct rejit_summary *summaries, size_t top);
