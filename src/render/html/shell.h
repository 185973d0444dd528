// What surrounds the data of every page.
#pragma once

#include "profile/call_tree.h"
#include "render/json.h"

// Between the two, add the members of the page's data. `view` picks the script's entry point.
struct json html_begin(struct out *out, const char *view);
void html_end(struct json *json);

// Depth, frame and the two counts of each node, in one list.
void html_flame(struct json *json, const char *key, const struct call_tree *tree);

// Writes the text as a member, and empties it.
void html_take_text(struct json *json, const char *key, struct text *text);
