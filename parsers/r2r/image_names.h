// The name of the method that a body belongs to.
//
// A composite holds no metadata, and other images may hold generic code of other assemblies. So
// naming can need other files, which the caller finds.
#pragma once

#include "base/text.h"
#include "parsers/r2r/image_code.h"

struct assembly_source {
	// Gives the metadata of that assembly, or NULL if it cannot be had. `mvid` may be unknown.
	struct clrtrace_error *(*find)(void *context, const char *name, const struct guid *mvid,
				       const struct metadata **metadata);
	void *context;
};

// All zero is empty. One may be used for many methods in turn. The texts need not be UTF-8.
struct image_name {
	bool known; // if not, the rest means nothing
	struct text type, method, signature;
	struct text type_arguments; // the method's own, or empty
	struct text assembly;	    // that defines it
	uint32_t token;		    // its MethodDef there, or 0 if the image does not say
	bool generic;
	bool async_variant; // its signature has the task's result, as in events
	bool resumes;	    // it is the resumption stub of that async variant
	bool runtime_async; // the definition says so; false without a `token`
};

// What follows the name of a method for the code that the runtime puts around its async variant.
#define THUNK_SUFFIX "@thunk"
#define RESUMPTION_SUFFIX "@resume"

// Whether the body only wraps the async variant in a task.
static inline bool image_name_is_thunk(const struct image_name *name)
{
	return name->runtime_async && !name->async_variant;
}

void image_name_deinit(struct image_name *name);

// A body that several methods share gets a label as its `method`, and no type or signature.
MUST_USE struct clrtrace_error *image_name_body(struct image *image, const struct image_body *body,
						const struct assembly_source *source,
						struct image_name *name);

enum signature_kind {
	SIGNATURE_NONE,
	SIGNATURE_METHOD,
	SIGNATURE_METHOD_DEF, // only its row
	SIGNATURE_MEMBER_REF,
	SIGNATURE_TYPE, // which sets only the name's `type`
};

// What the signature of a fix-up refers to.
struct fixup;
MUST_USE struct clrtrace_error *image_name_signature(struct image *image, enum signature_kind kind,
						     const struct fixup *fixup,
						     const struct assembly_source *source,
						     struct image_name *name);

// A method as it is defined, without type arguments.
MUST_USE struct clrtrace_error *image_name_token(const struct metadata *metadata, uint32_t token,
						 struct image_name *name);

// The TypeDef or TypeRef that a MemberRef belongs to, without its arguments; or 0.
uint32_t member_ref_owner(const struct metadata *metadata, uint32_t row);

// "" for a module that is no assembly.
const char *assembly_name(const struct metadata *metadata);
struct guid assembly_mvid(const struct metadata *metadata);

// The name of component `index` of a composite, from 1, or "" past the last.
MUST_USE struct clrtrace_error *image_component_name(struct image *image, uint32_t index,
						     const char **name);

// The index of the component of that name, or 0.
MUST_USE struct clrtrace_error *image_find_component(struct image *image, const char *name,
						     uint32_t *index);

#define CORE_LIBRARY "System.Private.CoreLib"
