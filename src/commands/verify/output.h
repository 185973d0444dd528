// A verification, as clrtrace.verify/1 and for people.
#pragma once

#include "commands/verify/verify.h"
#include "render/json.h"
#include "render/page.h"

void write_verify_json(struct out *out, const struct analysis *analysis,
		       const struct verification *verification);

// `top` is how many methods are shown for each check.
void write_verify_page(struct page *page, const struct analysis *analysis,
		       const struct verification *verification, size_t top);
