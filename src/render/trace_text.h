// What the text and Markdown of several commands start or end with.
#pragma once

#include "profile/analysis.h"
#include "render/page.h"

// The trace and one process, which may be NULL: runtime, tiering, share named, losses.
void page_header(struct page *page, const struct analysis *analysis,
		 const struct process_profile *profile);

// What was cut, damaged or dropped, for a page without that header.
void page_losses(struct page *page, const struct trace *trace);

// The findings about the whole trace and about `process`; all of them if that is NULL.
void page_findings(struct page *page, const struct analysis *analysis,
		   const struct process *process);
void page_finding(struct page *page, const struct finding *finding, bool with_pid,
		  bool with_remedy);

// The processes with samples or .NET, apart from the primary one.
void page_other_processes(struct page *page, const struct analysis *analysis);

// Says how --method is matched. For when it matched nothing.
void page_pattern_hint(struct page *page);
