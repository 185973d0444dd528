// Says why a method's first body was jitted. docs/internals/jit-causes.md gives the rules.
//
// Events decide what they can: dynamic code, a module whose precompiled code is off, a refused
// body. The module's file decides the rest, and narrows those. Where neither does, the cause stays
// unknown, and the detail says what is missing.
#pragma once

#include "symbolize/r2r/image_cache.h"

// The bodies of an image, by the method that each is for.
struct body_index {
	struct image *image;
	struct idmap first; // by body_key()
	uint32_t *next;	    // by body: another with that key, or ID_NONE
	struct assemblies assemblies;
};

// What was found of a module on disk.
struct module_file {
	const struct module *module;
	struct image *image; // the build that ran, or NULL
	const struct metadata *metadata;
	// Its IL is what ran, but it lay where only a guess leads. One IL can be left as it is, or
	// be precompiled in several ways.
	bool guessed;
	bool idle;		   // the runtime loaded its precompiled code, and uses none of it
	struct body_index *bodies; // of `image` or of its composite; NULL if that is `guessed`
	uint32_t component;	   // in that composite, else 0
	struct idmap types;	   // TypeDef rows by the hash of their names; filled on first use
};

struct explainer {
	struct trace *trace;
	const struct process *process;
	struct image_cache *cache;
	const struct symbolizer *symbolizer;
	uint32_t lifetime;	      // see process_lifetime()
	const struct idmap *stored;   // by stored_key(), into the stored causes
	struct idmap modules;	      // see module_named()
	struct idmap file_by_module;  // into `files`
	struct idmap ran_precompiled; // the indexes of modules of which such a body is known
	VEC(struct module_file *) files;
	VEC(struct body_index *) indexes;
	struct arena arena;
	struct image_name name; // scratch
	struct text scratch;
	// The method at hand, and the answer so far.
	const struct method *method;
	const struct version *version;
	bool tentative; // see `cause_is_tentative` of struct method
	enum jit_cause cause;
	struct text detail;
};

static inline bool module_ran_precompiled(const struct explainer *explainer,
					  const struct module *module)
{
	return idmap_get(&explainer->ran_precompiled, module->index) != ID_NONE;
}

PRINTF_LIKE(3, 4)
void conclude(struct explainer *explainer, enum jit_cause cause, const char *detail, ...);

// ---- files.c ----

void module_files_deinit(struct explainer *explainer);

// Looks for it once. A file that is missing, another build or damaged leaves `image` NULL.
MUST_USE struct clrtrace_error *
file_of_module(struct explainer *explainer, const struct module *module, struct module_file **file);

// The TypeDef row of a type without arguments, as events spell it, or 0.
MUST_USE struct clrtrace_error *file_find_type(struct explainer *explainer,
					       struct module_file *file, const char *name,
					       size_t size, uint32_t *row);

// The MethodDef row of the method at hand, or 0.
MUST_USE struct clrtrace_error *file_find_method(struct explainer *explainer,
						 struct module_file *file, uint32_t *row);

struct body_search {
	const struct image_body *body; // the method's own, or NULL
	struct image *image;	       // that has it
	bool checked;	// one of the bodies that may be its own has a check, which can fail
	bool ambiguous; // it is that of a namesake, as the method's type arguments are not known
	bool namesake;	// there is a body of the method, with whatever type arguments
	bool canonical; // there is one whose type arguments are all System.__Canon
};

// Looks for the method at hand, which is `row` of its own module, among the bodies of `file`.
MUST_USE struct clrtrace_error *file_find_body(struct explainer *explainer,
					       const struct module_file *file, uint32_t row,
					       struct body_search *search);

// ---- generics.c ----

bool method_is_instantiation(const struct method *method);

// Whether it has type arguments of its own that the trace does not give.
bool method_lacks_arguments(const struct method *method);

// Whether it is known that one of its type arguments, or of its type's, is a value type.
bool method_has_value_argument(const struct method *method);

// Concludes CAUSE_GENERIC_INSTANTIATION. `file` is that of the method's module.
MUST_USE struct clrtrace_error *explain_instantiation(struct explainer *explainer,
						      struct module_file *file);

// ---- rejections.c ----

// For a module whose precompiled code the runtime does not use.
MUST_USE struct clrtrace_error *explain_module(struct explainer *explainer,
					       const struct module_file *file);

// For a module that is `idle`.
MUST_USE struct clrtrace_error *explain_idle_module(struct explainer *explainer,
						    const struct module_file *file);

// For a method that was jitted although `search` found its body.
MUST_USE struct clrtrace_error *explain_unused_body(struct explainer *explainer,
						    const struct body_search *search);
