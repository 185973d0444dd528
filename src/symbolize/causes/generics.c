// Which type argument keeps an instantiation out of every image.
//
// Crossgen2 compiles an instantiation only if the generic code, and each value type among its
// arguments, lie in one version bubble: as a rule one assembly, or one composite. Primitives and
// System.__Canon, which stands for every reference type, are in all bubbles.
#include "parsers/metadata/signature.h"
#include "symbolize/causes/explainer.h"
#include "symbolize/r2r/resolver.h"

enum {
	ARGUMENTS_SHOWN = 3
};

bool method_is_instantiation(const struct method *method)
{
	return method->type_arguments || method_is_generic_itself(method) ||
	       (method->name.type && strchr(method->name.type, '['));
}

bool method_lacks_arguments(const struct method *method)
{
	return method_is_generic_itself(method) && !method->type_arguments;
}

// Goes through the names in the arguments of a method's type, and then in its own, at every depth.
struct argument_walk {
	const char *at, *then;
	const char *name;
	size_t size;
};

static struct argument_walk arguments_of(const struct method *method)
{
	const char *own = method->type_arguments ? method->type_arguments : "";
	const char *of_type = method->name.type ? strchr(method->name.type, '[') : NULL;
	return (struct argument_walk){.at = of_type ? of_type : "", .then = own};
}

static bool next_argument(struct argument_walk *walk)
{
	walk->at += strspn(walk->at, "[],*&");
	if (!*walk->at && walk->then) {
		walk->at = TAKE(walk->then);
		return next_argument(walk);
	}
	walk->name = walk->at;
	while (*walk->at && !strchr("[],*&", *walk->at))
		walk->at += walk->at[0] == '\\' && walk->at[1] ? 2 : 1;
	walk->size = (size_t)(walk->at - walk->name);
	return walk->size;
}

static bool argument_is(const struct argument_walk *walk, const char *name)
{
	return strlen(name) == walk->size && !strncmp(walk->name, name, walk->size);
}

static bool is_in_all_bubbles(const struct argument_walk *walk)
{
	for (unsigned element = 0; element <= ELEMENT_CANON; element++) {
		const struct simple_type *type = element_simple_type((uint8_t)element);
		if (type && argument_is(walk, type->name))
			return true;
	}
	return false;
}

bool method_has_value_argument(const struct method *method)
{
	for (struct argument_walk walk = arguments_of(method); next_argument(&walk);) {
		if (!argument_is(&walk, "System.__Canon"))
			return true;
	}
	// Only an event has a MethodID, and only an event says whether the code is shared.
	return method->method_id && method->generic && !method->shared;
}

static struct clrtrace_error *defines(struct explainer *explainer, struct module_file *file,
				      const struct argument_walk *walk, bool *found)
{
	uint32_t row = 0;
	if (file->image)
		TRY(file_find_type(explainer, file, walk->name, walk->size, &row));
	*found = row;
	return NULL;
}

// An image lists the builds of the other assemblies in its bubble.
static struct clrtrace_error *is_in_bubble(struct explainer *explainer, struct module_file *file,
					   const struct argument_walk *walk, bool *inside)
{
	TRY(defines(explainer, file, walk, inside));
	struct image *image = file->bodies->image;
	if (*inside || !image->header.sections[R2R_MANIFEST_MVIDS].size)
		return NULL;
	const struct metadata *manifest;
	TRY(image_manifest(image, &manifest));
	for (uint32_t row = 1; !*inside && metadata_has_row(manifest, TABLE_ASSEMBLY_REF, row);
	     row++) {
		const struct module *module = module_named(
			explainer->process, &explainer->modules,
			metadata_string(manifest, TABLE_ASSEMBLY_REF, row, ASSEMBLY_REF_NAME));
		struct guid mvid = {{0}};
		struct module_file *other;
		if (module)
			TRY(image_manifest_mvid(image, row, &mvid));
		if (!guid_known(&mvid))
			continue;
		TRY(file_of_module(explainer, module, &other));
		TRY(defines(explainer, other, walk, inside));
		// Without its file, any type may be its.
		*inside |= !other->image;
	}
	return NULL;
}

// Assemblies share sources, and so have internal types of one name.
static struct clrtrace_error *count_definitions(struct explainer *explainer,
						const struct argument_walk *walk, unsigned *count)
{
	*count = 0;
	vec_each(module, &explainer->process->modules) {
		if (!(*module)->described && !(*module)->image.placed_by)
			continue;
		struct module_file *file;
		bool found;
		TRY(file_of_module(explainer, *module, &file));
		TRY(defines(explainer, file, walk, &found));
		*count += found;
	}
	return NULL;
}

struct shown_arguments {
	struct argument_walk items[ARGUMENTS_SHOWN];
	size_t count;
	bool more;
};

static void show(struct shown_arguments *shown, const struct argument_walk *walk)
{
	for (size_t i = 0; i < shown->count; i++) {
		if (shown->items[i].size == walk->size &&
		    !strncmp(shown->items[i].name, walk->name, walk->size))
			return;
	}
	shown->more = shown->count == ARGUMENTS_SHOWN;
	if (!shown->more)
		shown->items[shown->count++] = *walk;
}

static void add_shown(struct text *text, const struct shown_arguments *shown)
{
	for (size_t i = 0; i < shown->count; i++) {
		text_add(text, i ? ", " : "");
		text_add_bytes(text, shown->items[i].name, shown->items[i].size);
	}
	text_add(text, shown->more ? " and others" : "");
}

// Sorts the arguments into those that are outside the bubble, and those that may be.
static struct clrtrace_error *sort_arguments(struct explainer *explainer, struct module_file *file,
					     struct shown_arguments *outside,
					     struct shown_arguments *candidates)
{
	for (struct argument_walk walk = arguments_of(explainer->method); next_argument(&walk);) {
		bool inside = is_in_all_bubbles(&walk);
		if (!inside && file->bodies)
			TRY(is_in_bubble(explainer, file, &walk, &inside));
		if (!inside)
			show(file->bodies ? outside : candidates, &walk);
	}
	for (struct argument_walk walk = arguments_of(explainer->method);
	     file->bodies && !file->component && !outside->count && next_argument(&walk);) {
		unsigned definitions = 0;
		if (!is_in_all_bubbles(&walk))
			TRY(count_definitions(explainer, &walk, &definitions));
		if (definitions > 1)
			show(candidates, &walk);
	}
	return NULL;
}

struct clrtrace_error *explain_instantiation(struct explainer *explainer, struct module_file *file)
{
	struct shown_arguments outside = {0}, candidates = {0};
	struct text *detail = &explainer->detail;
	TRY(sort_arguments(explainer, file, &outside, &candidates));
	conclude(explainer, CAUSE_GENERIC_INSTANTIATION, "%s",
		 outside.count ? "" : "no image has it");
	if (outside.count) {
		add_shown(detail, &outside);
		text_printf(detail, " %s outside the version bubble of %s",
			    outside.count == 1 ? "is" : "are", assembly_name(file->metadata));
	} else if (candidates.count) {
		text_add(detail, "; candidates for a type outside the version bubble: ");
		add_shown(detail, &candidates);
	} else if (method_lacks_arguments(explainer->method)) {
		text_add(detail, ", and the trace lacks its type arguments");
	} else if (file->bodies) {
		text_add(detail, ", though its arguments are within the version bubble");
	}
	return NULL;
}
