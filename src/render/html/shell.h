// Pages of one file that need no network. A page is its data as JSON, and the style and the script
// that draw it. data.d.ts describes the JSON; it is no interface for others.
#pragma once

#include "profile/stack_tree.h"
#include "render/json.h"

// What keeps a page small.
enum {
	HTML_METHODS = 15000,	    // of all processes together
	HTML_NODES = 120000,	    // the same, for each kind of flame graph
	HTML_SLICE_BYTES = 2000000, // the same, for the counts that time ranges are summed from
};

// Between the two, add the members of the page's data. `view` picks the script's entry point.
struct json html_begin(struct out *out, const char *view);
void html_end(struct json *json);

// Depth, frame and the two weights of each node, in one list.
void html_flame(struct json *json, const char *key, const struct pruned_tree *tree);

// Writes the text as a member, and empties it.
void html_take_text(struct json *json, const char *key, struct text *text);

// The members that name a process on any page. `label` is empty before and after.
void html_process(struct json *json, const struct process *process, struct text *label);
