// Return sites: the RVAs that follow a call instruction. Every frame of a stack but the top one is
// such a site, which makes them a fingerprint of an image's code and of where it was loaded.
//
// Nothing is disassembled. Bytes that only look like a call add a few sites, which weakens the
// fingerprint a little and never hides a true site.
#pragma once

#include "parsers/r2r/image.h"

enum {
	SITE_BUCKETS = 4096,
	CALL_BYTES_MAX = 7,
};

// All sites of an image, in buckets by RVA modulo the page size.
struct call_sites {
	uint32_t *rvas;
	uint32_t starts[SITE_BUCKETS + 1]; // of each bucket in `rvas`
	double density;			   // the share of instruction addresses that are sites
};

// Reads all the code and sets `image->sites`, unless that was done.
MUST_USE struct clrtrace_error *image_load_sites(struct image *image);
void call_sites_free(struct call_sites *sites);

// Tests one RVA by reading a few bytes. The code must be loaded.
MUST_USE struct clrtrace_error *image_is_site(const struct image *image, uint64_t rva,
					      bool *is_site);

// The same for code of any other file, given the CALL_BYTES_MAX bytes before the address.
bool bytes_end_in_call(enum image_cpu cpu, struct cursor bytes);
