// The report, the rejit sequences and the doctor's verdict, for people.
#pragma once

#include "profile/analysis.h"
#include "profile/rejit_summary.h"
#include "render/page.h"

// `top` is how many methods are shown.
void write_report_page(struct page *page, const struct analysis *analysis, size_t top);

// `summaries` has one entry for each process of the profile.
void write_rejit_page(struct page *page, const struct analysis *analysis,
		      const struct rejit_summary *summaries, size_t top);

void write_doctor_page(struct page *page, const struct analysis *analysis);

// The trace and one process, which may be NULL: runtime, tiering, share named, losses.
void page_header(struct page *page, const struct analysis *analysis,
		 const struct process_profile *profile);

// The findings about the whole trace and about `process`; all of them if that is NULL.
void page_findings(struct page *page, const struct analysis *analysis,
		   const struct process *process);
void page_finding(struct page *page, const struct finding *finding, bool with_pid,
		  bool with_remedy);

// The processes with samples or .NET, apart from the primary one.
void page_other_processes(struct page *page, const struct analysis *analysis);

// Says how --method is matched. For when it matched nothing.
void page_pattern_hint(struct page *page);
