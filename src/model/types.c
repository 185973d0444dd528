#include "model/types.h"

#include "base/limits.h"
#include "model/writable.h"

struct clrtrace_error *type_take_name(struct trace *trace, const struct runtime_type *type,
				      const char *outer_and_own)
{
	size_t size = strlen(outer_and_own), own_size = strlen(type->own_name);
	if (size < own_size || size + strlen(type->argument_names) > LIMIT_TYPE_NAME_BYTES)
		return NULL;
	const char *own = outer_and_own + size - own_size;
	if (!same_text(own, type->own_name) || (own > outer_and_own && own[-1] != '+'))
		return NULL;
	SCOPED(text_deinit) struct text name = {0};
	text_printf(&name, "%s%s", outer_and_own, type->argument_names);
	TRY(text_check(&name));
	TRY_ALLOC(WRITABLE(type)->name = pool_add(&trace->strings, name.bytes));
	return NULL;
}

static bool spell_types(struct text *text, const struct type_list *types)
{
	text_cut(text, 0);
	vec_each(type, types) {
		if (!*type || !(*type)->name)
			return false;
		text_printf(text, "%s%s", text->size ? "," : "", (*type)->name);
		if (text->size > LIMIT_TYPE_NAME_BYTES)
			return false;
	}
	return text->size;
}

struct clrtrace_error *process_spell_type_arguments(struct trace *trace,
						    const struct process *process)
{
	SCOPED(text_deinit) struct text text = {0};
	vec_each(item, &process->methods) {
		struct method *method = WRITABLE(*item);
		if (method->instantiation && !method->type_arguments &&
		    spell_types(&text, &method->instantiation->arguments) && !text.failed)
			TRY_ALLOC(method->type_arguments = pool_add(&trace->strings, text.bytes));
	}
	return text_check(&text);
}
