// A diff, as clrtrace.diff/1 and for people.
#pragma once

#include "commands/diff/diff.h"
#include "render/json.h"
#include "render/page.h"

// `top` cuts the list of methods; SIZE_MAX keeps all.
void write_diff_json(struct out *out, const struct diff *diff, size_t top);

// The member "notes".
void json_diff_notes(struct json *json, const struct diff *diff);

// `top` is how many methods each table shows.
void write_diff_page(struct page *page, const struct diff *diff, size_t top);

struct brief ratio_as_change(double ratio);		   // "+98.2%", "x12.5", "new", or empty
struct brief change_interval(const struct change *change); // "+80% to +115%", or empty

// As text_add_method() spells one of the model.
void text_add_run_method(struct text *text, const struct run_method *method);

// One line on what else changed: sequence, tier split, code size, inlining. It may be empty.
void text_add_code_changes(struct text *text, const struct method_diff *method);

// "Tier0 12.0%, Tier1 88.0%", without the tiers that have under 1%.
void text_add_tier_split(struct text *text, const uint64_t by_tier[TIER_COUNT]);
