// An image's listing, as JSON (schemas/image.schema.json) and for people.
#pragma once

#include "commands/image/listing.h"
#include "render/page.h"

void write_image_json(struct out *out, const struct image_listing *listing);
void write_image_page(struct page *page, const struct image_listing *listing);
