// Two listings, aligned, for `diff`, `annotate` and `image`.
#pragma once

#include "profile/code_listing.h"
#include "render/json.h"
#include "render/page.h"

// The member "listing"; null without a diff. Without `sampled`, each "self" is null.
void json_listing_diff(struct json *json, const struct listing_diff *diff, bool sampled);

// A table. Of a long one it shows what changed, what is hot, and a few rows around them.
void page_listing_diff(struct page *page, const struct listing_diff *diff, const char *base_title,
		       const char *compare_title);

// "3 instructions added and 1 removed".
void text_add_listing_changes(struct text *text, const struct listing_diff *diff);
