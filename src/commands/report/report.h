// Pages of one file that need no network. A page is its data as JSON, and the style and the script
// of this folder, which draw it. data.d.ts describes the JSON; it is no interface for others.
#pragma once

#include "commands/batch/summary.h"
#include "commands/diff/flame.h"
#include "commands/report/overview.h"
#include "os/out.h"

// `view` is "report" or "rejit": the same data, in another order.
void write_overview_html(struct out *out, const struct overview *overview, const char *view);

// `top` cuts the list of methods; SIZE_MAX leaves that to the page's own bound.
void write_diff_html(struct out *out, const struct diff *diff, const struct diff_flame *flame,
		     size_t top);

// Its links are relative to the summary's folder.
void write_batch_html(struct out *out, const struct batch_summary *summary);
