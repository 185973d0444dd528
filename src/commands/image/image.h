// What `clrtrace image` shows: an image's header and its methods, or the method at one RVA.
#pragma once

#include "base/pattern.h"
#include "render/json.h"
#include "render/page.h"
#include "symbolize/r2r/image_cache.h"

struct image_method {
	const struct image_body *body;
	// NULL where unknown. All are, if the assembly with the method's metadata was not found.
	const char *full_name, *type_arguments, *assembly;
	struct method_name name;
	uint32_t token; // or 0
	uint32_t funclets;
};

struct image_query {
	const char *path; // a file, or "HOLDER:MEMBER" for one in a bundle or a package
	struct symbolize_options search; // where else other assemblies may be
	struct pattern *method, *module;
	size_t top;
	bool instructions; // --asm
	bool has_rva;
	uint32_t rva;
};

struct image_listing {
	const struct image_query *query;
	struct image *image;
	const char *assembly; // NULL for a composite
	struct guid mvid;
	const struct pe_pdb *pdb; // of the IL, or NULL
	VEC(const char *) components;
	VEC(struct image_method) methods; // by RVA
	size_t unnamed;			  // of them
	bool any_unnamed;		  // also among those that the patterns left out
	struct clrtrace_error *damage;	  // that may make names wrong, or NULL
	struct image_location location;	  // of the query's RVA

	struct image_cache cache;
	struct assemblies assemblies;
	struct arena arena;
};

// Start `listing` as all zero. It borrows `query`.
MUST_USE struct clrtrace_error *image_listing_init(struct image_listing *listing,
						   const struct image_query *query);
void image_listing_deinit(struct image_listing *listing);

// The parts that a comparison shares. The second writes members of an open object.
void json_image_header(struct json *json, const char *key, const struct image_listing *listing);
void json_image_method(struct json *json, const struct image_method *method);
void page_image_method_heading(struct page *page, const struct image_method *method);

// As clrtrace.image/1, and for people.
void write_image_json(struct out *out, const struct image_listing *listing);
void write_image_page(struct page *page, const struct image_listing *listing);
