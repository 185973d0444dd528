#include "parsers/r2r/image_names.h"

#include "parsers/metadata/signature.h"
#include "parsers/r2r/encodings.h"
#include "parsers/r2r/fixups.h"

enum {
	IMPL_ASYNC = 0x2000
};

struct body_namer {
	struct image *image;
	const struct assembly_source *source;
	struct image_name *name;
	struct clrtrace_error *error; // the first; it leaves the name unknown
	const struct fixup *fixup;    // whose signature is read, or NULL
};

void image_name_deinit(struct image_name *name)
{
	text_deinit(&name->type);
	text_deinit(&name->method);
	text_deinit(&name->signature);
	text_deinit(&name->type_arguments);
	text_deinit(&name->assembly);
}

static void clear_name(struct image_name *name)
{
	text_cut(&name->type, 0);
	text_cut(&name->method, 0);
	text_cut(&name->signature, 0);
	text_cut(&name->type_arguments, 0);
	text_cut(&name->assembly, 0);
	name->token = 0;
	name->generic = name->async_variant = name->resumes = name->runtime_async = false;
}

static struct clrtrace_error *check_name(const struct image_name *name)
{
	bool failed = name->type.failed || name->method.failed || name->signature.failed ||
		      name->type_arguments.failed || name->assembly.failed;
	return failed ? error_no_memory() : NULL;
}

const char *assembly_name(const struct metadata *metadata)
{
	return metadata_string(metadata, TABLE_ASSEMBLY, 1, ASSEMBLY_NAME);
}

struct guid assembly_mvid(const struct metadata *metadata)
{
	return metadata_guid(metadata, TABLE_MODULE, 1, MODULE_MVID);
}

static const char *reference_name(const struct metadata *metadata, uint32_t row)
{
	return metadata_string(metadata, TABLE_ASSEMBLY_REF, row, ASSEMBLY_REF_NAME);
}

struct clrtrace_error *image_component_name(struct image *image, uint32_t index, const char **name)
{
	const struct metadata *manifest;
	*name = "";
	if (index > image->header.sections[R2R_COMPONENTS].size / R2R_COMPONENT_BYTES)
		return NULL;
	TRY(image_manifest(image, &manifest));
	*name = reference_name(manifest, index);
	return NULL;
}

struct clrtrace_error *image_find_component(struct image *image, const char *name, uint32_t *index)
{
	for (*index = 1;; ++*index) {
		const char *component;
		TRY(image_component_name(image, *index, &component));
		if (!*component)
			*index = 0;
		if (!*component || strcmp(component, name) == 0)
			return NULL;
	}
}

// ---- Modules. Each function gives NULL for one that cannot be had. ----

static const struct metadata *own_module(struct body_namer *n)
{
	const struct metadata *metadata = NULL;
	if (n->image->kind != IMAGE_COMPOSITE)
		error_keep(&n->error, image_metadata(n->image, &metadata));
	return metadata;
}

static const struct metadata *manifest_module(struct body_namer *n)
{
	const struct metadata *manifest = NULL;
	error_keep(&n->error, image_manifest(n->image, &manifest));
	return manifest;
}

// An assembly that a signature refers to. Without a name, it is `metadata`.
struct module_ref {
	const char *name;
	struct guid mvid;
	const struct metadata *metadata;
};

static struct module_ref manifest_reference(struct body_namer *n, uint32_t row)
{
	const struct metadata *manifest = manifest_module(n);
	struct module_ref ref = {.name = manifest ? reference_name(manifest, row) : NULL};
	error_keep(&n->error, image_manifest_mvid(n->image, row, &ref.mvid));
	return ref;
}

// Index 0 is the image itself. Then come its own assembly references, from version 6.3 on the
// manifest, and the manifest's references.
static struct module_ref indexed_reference(struct body_namer *n, uint32_t index)
{
	const struct metadata *own = own_module(n);
	uint32_t own_count = own ? own->tables[TABLE_ASSEMBLY_REF].count : 0;
	if (!index)
		return (struct module_ref){.metadata = own};
	if (index <= own_count)
		return (struct module_ref){.name = reference_name(own, index)};
	index -= own_count;
	if (n->image->major > 6 || (n->image->major == 6 && n->image->minor >= 3))
		index--;
	return index ? manifest_reference(n, index)
		     : (struct module_ref){.metadata = manifest_module(n)};
}

static const struct metadata *metadata_of(struct body_namer *n, struct module_ref ref)
{
	if (!ref.name || !*ref.name)
		return ref.metadata;
	const struct metadata *own = own_module(n);
	if (own && strcmp(assembly_name(own), ref.name) == 0)
		return own;
	error_keep(&n->error,
		   n->source->find(n->source->context, ref.name, &ref.mvid, &ref.metadata));
	return ref.metadata;
}

static const struct metadata *core_library(struct body_namer *n)
{
	uint32_t component = 0;
	if (n->image->kind == IMAGE_COMPOSITE)
		error_keep(&n->error, image_find_component(n->image, CORE_LIBRARY, &component));
	return metadata_of(n, component ? manifest_reference(n, component)
					: (struct module_ref){.name = CORE_LIBRARY});
}

// Stands for the module whose tokens a signature uses until it names another: the image's own, or
// in a composite the core library. A fix-up may name its own. It is looked for only if a token
// needs it.
static const struct metadata home;

static const struct metadata *resolve_home(struct body_namer *n, const struct metadata *module)
{
	if (module != &home)
		return module;
	if (n->fixup && n->fixup->has_module)
		return metadata_of(n, indexed_reference(n, n->fixup->module));
	return n->image->kind == IMAGE_COMPOSITE ? core_library(n) : own_module(n);
}

// ---- Instantiated types. Their signatures were checked when the code was loaded. ----

// The definition that a type signature starts with. A simple type has no token.
struct type_head {
	const struct metadata *module;
	uint32_t token;
};

static bool add_types(struct body_namer *n, struct text *text, struct cursor *c, uint32_t count,
		      const struct metadata *module);

// A generic type's arguments start again from `home`, whatever module was in force.
static bool add_type(struct body_namer *n, struct text *text, struct cursor *c,
		     const struct metadata *module, struct type_head *head)
{
	*head = (struct type_head){.module = module};
	uint8_t element = cursor_u8(c);
	for (; element == ELEMENT_MODULE; element = cursor_u8(c))
		head->module = metadata_of(n, indexed_reference(n, cursor_compressed(c)));
	if (element_simple_type(element)) {
		text_add(text, element_simple_type(element)->name);
		return text->size <= NAME_BYTES_MAX;
	}
	if (element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE) {
		head->token = cursor_type_token(c);
		head->module = resolve_home(n, head->module);
		return head->module && spell_type(text, head->module, head->token);
	}
	if (cursor_failed(c) || !add_type(n, text, c, head->module, head))
		return false;
	if (element == ELEMENT_ARRAY) {
		spell_rank(text, cursor_array_shape(c));
	} else if (element == ELEMENT_GENERIC) {
		text_add_char(text, '[');
		if (!add_types(n, text, c, cursor_compressed(c), &home))
			return false;
		text_add_char(text, ']');
	} else {
		text_add(text, element_suffix(element));
	}
	return true;
}

static bool add_types(struct body_namer *n, struct text *text, struct cursor *c, uint32_t count,
		      const struct metadata *module)
{
	for (uint32_t i = 0; i < count; i++) {
		struct type_head head;
		if (i)
			text_add_char(text, ',');
		if (!add_type(n, text, c, module, &head))
			return false;
	}
	return true;
}

// ---- Methods ----

// All but the type.
static bool name_method_def(struct image_name *name, const struct metadata *module, uint32_t row)
{
	name->token = token_make(TABLE_METHOD_DEF, row);
	name->runtime_async =
		metadata_cell(module, TABLE_METHOD_DEF, row, METHOD_DEF_IMPL_FLAGS) & IMPL_ASYNC;
	text_add(&name->assembly, assembly_name(module));
	text_add(&name->method, metadata_string(module, TABLE_METHOD_DEF, row, METHOD_DEF_NAME));
	return name->method.size &&
	       spell_signature(&name->signature, module,
			       metadata_blob(module, TABLE_METHOD_DEF, row, METHOD_DEF_SIGNATURE));
}

static bool name_definition(struct image_name *name, const struct metadata *module, uint32_t row)
{
	return module && spell_type(&name->type, module, method_owner(module, row)) &&
	       name_method_def(name, module, row);
}

// The manifest refers to a type's assembly by a module reference: "#NAME:INDEX" for the assembly
// of that name as module INDEX sees it, "#:INDEX" for that module itself, or the core library's
// name.
static void name_assembly_of(struct body_namer *n, struct type_head type)
{
	for (unsigned depth = 0; depth <= TYPE_DEPTH_MAX && type_enclosing(type.module, type.token);
	     depth++)
		type.token = type_enclosing(type.module, type.token);
	uint32_t scope =
		metadata_cell(type.module, TABLE_TYPE_REF, token_row(type.token), TYPE_REF_SCOPE);
	if (token_table(type.token) != TABLE_TYPE_REF || token_table(scope) != TABLE_MODULE_REF)
		return;
	const char *text =
		metadata_string(type.module, TABLE_MODULE_REF, token_row(scope), MODULE_REF_NAME);
	if (starts_with(text, "#:")) {
		struct module_ref ref = indexed_reference(n, (uint32_t)strtoul(text + 2, NULL, 10));
		text_add(&n->name->assembly, ref.name	    ? ref.name
					     : ref.metadata ? assembly_name(ref.metadata)
							    : "");
	} else if (text[0] == '#') {
		text_add_bytes(&n->name->assembly, text + 1, strcspn(text + 1, ":"));
	} else {
		text_add(&n->name->assembly, text);
	}
}

// The type that a MemberRef belongs to, without its arguments. The owner in the signature will not
// do: it may be a reference of the image's own, to a facade.
static struct type_head member_parent(const struct metadata *module, uint32_t row)
{
	uint32_t token = metadata_cell(module, TABLE_MEMBER_REF, row, MEMBER_REF_PARENT);
	if (token_table(token) == TABLE_TYPE_SPEC) {
		struct cursor c = metadata_blob(module, TABLE_TYPE_SPEC, token_row(token),
						TYPE_SPEC_SIGNATURE);
		bool is_instance = cursor_u8(&c) == ELEMENT_GENERIC;
		cursor_skip(&c, 1); // class or value type
		token = is_instance ? cursor_type_token(&c) : 0;
	}
	return (struct type_head){module, token};
}

uint32_t member_ref_owner(const struct metadata *metadata, uint32_t row)
{
	uint32_t token = member_parent(metadata, row).token;
	return token_table(token) == TABLE_TYPE_DEF || token_table(token) == TABLE_TYPE_REF ? token
											    : 0;
}

// Code from outside the image's version bubble is known by a reference, and so has no token.
static bool name_member_ref(struct body_namer *n, const struct metadata *module, uint32_t row,
			    struct type_head owner)
{
	struct image_name *name = n->name;
	if (!module)
		return false;
	if (owner.token)
		name_assembly_of(n, member_parent(module, row));
	else
		text_add(&name->assembly, CORE_LIBRARY);
	text_add(&name->method, metadata_string(module, TABLE_MEMBER_REF, row, MEMBER_REF_NAME));
	return name->method.size &&
	       spell_signature(&name->signature, module,
			       metadata_blob(module, TABLE_MEMBER_REF, row, MEMBER_REF_SIGNATURE));
}

static bool name_instance(struct body_namer *n, struct instance instance)
{
	struct image_name *name = n->name;
	const struct metadata *module =
		instance.has_module ? metadata_of(n, indexed_reference(n, instance.module)) : &home;
	uint32_t row = instance.method_def;
	name->generic = true;
	if (!add_types(n, &name->type_arguments, &instance.arguments, instance.argument_count,
		       module))
		return false;
	if (!cursor_left(&instance.owner))
		return name_definition(name, resolve_home(n, module), row);

	struct type_head owner;
	if (!add_type(n, &name->type, &instance.owner, module, &owner))
		return false;
	if (!row)
		return name_member_ref(n, resolve_home(n, module), instance.member_ref, owner);
	// The row is one of the module that defines the type. For a simple type that is never said.
	if (!owner.token) {
		text_cut(&name->type, 0);
		return name_definition(name, core_library(n), row);
	}
	return method_owner(owner.module, row) == owner.token &&
	       name_method_def(name, owner.module, row);
}

static bool name_async_variant(struct body_namer *n, struct instance instance, bool resumes)
{
	struct image_name *name = n->name;
	if (!name_instance(n, instance))
		return false;
	name->async_variant = true;
	name->resumes = resumes;
	name->generic = instance.argument_count || strchr(text_string(&name->type), '[');
	text_add(&name->method, resumes ? RESUMPTION_SUFFIX : "");
	SCOPED(text_deinit) struct text declared = name->signature;
	name->signature = (struct text){.failed = declared.failed};
	return spell_async_signature(&name->signature, text_string(&declared));
}

static bool name_entry(struct body_namer *n, const struct image_entry *entry)
{
	if (entry->signature) {
		struct cursor c = cursor_from(&n->image->code->instances.cursor, entry->signature);
		struct instance instance = cursor_instance(&c);
		return instance.async_variant ? name_async_variant(n, instance, entry->resumes)
					      : name_instance(n, instance);
	}
	const struct metadata *module =
		entry->component ? metadata_of(n, manifest_reference(n, entry->component))
				 : own_module(n);
	return name_definition(n->name, module, entry->row);
}

struct clrtrace_error *image_name_body(struct image *image, const struct image_body *body,
				       const struct assembly_source *source,
				       struct image_name *name)
{
	struct body_namer namer = {image, source, name, NULL, NULL};
	clear_name(name);
	// .NET Core 3.1 gives P/Invokes of one shape a single stub. To pick one of them would be a
	// guess.
	if (body->shared)
		text_printf(&name->method, "[shared stub at RVA 0x%" PRIx32 "]", body->hot.rva);
	name->known = body->shared || name_entry(&namer, &body->entry);
	return namer.error ? namer.error : check_name(name);
}

// An import leaves the owner out where its token implies it.
static bool name_imported_method(struct body_namer *n, struct instance instance)
{
	// Compilers differ in whose tokens the type arguments then use.
	if (instance.has_module)
		instance.argument_count = 0;
	if (cursor_left(&instance.owner) || !instance.member_ref)
		return name_instance(n, instance);
	const struct metadata *module =
		instance.has_module ? metadata_of(n, indexed_reference(n, instance.module))
				    : resolve_home(n, &home);
	if (!module)
		return false;
	struct type_head parent = member_parent(module, instance.member_ref);
	return add_types(n, &n->name->type_arguments, &instance.arguments, instance.argument_count,
			 &home) &&
	       spell_type(&n->name->type, module, parent.token) &&
	       name_member_ref(n, module, instance.member_ref, parent);
}

static bool name_signature(struct body_namer *n, enum signature_kind kind, struct cursor c)
{
	struct instance instance = {0};
	if (kind == SIGNATURE_TYPE) {
		struct cursor type = cursor_types(&c, 1);
		return !cursor_failed(&c) && add_types(n, &n->name->type, &type, 1, &home);
	}
	if (kind == SIGNATURE_METHOD)
		instance = cursor_instance(&c);
	else if (kind == SIGNATURE_METHOD_DEF)
		instance.method_def = cursor_compressed(&c);
	else if (kind == SIGNATURE_MEMBER_REF)
		instance.member_ref = cursor_compressed(&c);
	return !cursor_failed(&c) && (instance.method_def || instance.member_ref) &&
	       name_imported_method(n, instance);
}

struct clrtrace_error *image_name_signature(struct image *image, enum signature_kind kind,
					    const struct fixup *fixup,
					    const struct assembly_source *source,
					    struct image_name *name)
{
	struct body_namer namer = {image, source, name, NULL, fixup};
	clear_name(name);
	name->known = name_signature(&namer, kind, fixup->data);
	return namer.error ? namer.error : check_name(name);
}

struct clrtrace_error *image_name_token(const struct metadata *metadata, uint32_t token,
					struct image_name *name)
{
	clear_name(name);
	name->known = token_table(token) == TABLE_METHOD_DEF &&
		      name_definition(name, metadata, token_row(token));
	return check_name(name);
}
