// A batch's summary, as clrtrace.batch/1 and for people.
#pragma once

#include "commands/batch/summary.h"
#include "render/json.h"
#include "render/page.h"

void write_batch_json(struct out *out, const struct batch_summary *summary);

// One member of "traces", and one of "pairs".
void json_batch_trace(struct json *json, const struct batch_trace *trace);
void json_batch_pair(struct json *json, const struct batch_pair *pair);

// Markdown lists every trace. Text lists the first few of each kind.
void write_batch_markdown(struct out *out, const struct batch_summary *summary);
void write_batch_text(struct out *out, const struct batch_summary *summary);

// Its links are relative to the summary's folder.
void write_batch_html(struct out *out, const struct batch_summary *summary);
