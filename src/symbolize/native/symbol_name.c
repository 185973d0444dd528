#include "symbolize/native/symbol_name.h"

#include "base/limits.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

void symbol_name_deinit(struct symbol_name *name)
{
	text_deinit(&name->assembly);
	text_deinit(&name->type);
	text_deinit(&name->method);
	text_deinit(&name->signature);
	text_deinit(&name->type_arguments);
}

void symbol_name_clear(struct symbol_name *name, enum tier tier)
{
	name->tier = tier;
	name->cold = false;
	text_cut(&name->assembly, 0);
	text_cut(&name->type, 0);
	text_cut(&name->method, 0);
	text_cut(&name->signature, 0);
	text_cut(&name->type_arguments, 0);
}

struct clrtrace_error *symbol_name_check(const struct symbol_name *name)
{
	bool failed = name->assembly.failed || name->type.failed || name->method.failed ||
		      name->signature.failed || name->type_arguments.failed;
	return failed ? error_no_memory() : NULL;
}

static void add_between(struct text *text, const char *start, const char *end)
{
	text_add_bytes(text, start, (size_t)(end - start));
}

// Returns where the rest of the symbol ends.
static const char *take_tier(struct symbol_name *name, const char *symbol)
{
	static const struct {
		const char *suffix;
		enum tier tier;
	} tiers[] = {
		{"[PreJIT]", TIER_READY_TO_RUN},
		{"[PreJit-cold]", TIER_READY_TO_RUN},
		{"[ReadyToRun]", TIER_READY_TO_RUN},
		{"[MinOptJitted]", TIER_MIN_OPTS},
		{"[Optimized]", TIER_FULL_OPTS},
		{"[QuickJitted]", TIER_0},
		{"[OptimizedTier1]", TIER_1},
		{"[OptimizedTier1OSR]", TIER_1_OSR},
		{"[InstrumentedTier]", TIER_0_INSTRUMENTED},
		{"[InstrumentedTierOptimized]", TIER_1_INSTRUMENTED},
	};
	const char *suffix = strrchr(symbol, '['), *end = symbol + strlen(symbol);
	if (!suffix || suffix == symbol || suffix[-1] != ')' || end[-1] != ']')
		return end;
	for (size_t i = 0; i < COUNT_OF(tiers); i++) {
		if (same_text(suffix, tiers[i].suffix))
			name->tier = tiers[i].tier;
	}
	name->cold = same_text(suffix, "[PreJit-cold]");
	return suffix;
}

// The parenthesis that the last character closes, or `end`.
static const char *find_parameters(const char *start, const char *end)
{
	size_t depth = 0;
	for (const char *at = end; at-- > start && end[-1] == ')';) {
		depth += *at == ')';
		if (*at == '(' && !--depth)
			return at;
	}
	return end;
}

// The bracket of the first " [Assembly] ". In a type's name no blank follows the assembly.
static const char *find_assembly(const char *start, const char *end, const char **after)
{
	for (const char *at = start; (at = memchr(at, '[', (size_t)(end - at)));) {
		const char *bracket = at;
		at += 1 + strcspn(at + 1, "[]");
		if (at >= end)
			break;
		if ((bracket == start || bracket[-1] == ' ') && starts_with(at, "] ")) {
			*after = at + 2;
			return bracket;
		}
	}
	return NULL;
}

// A compiler's map has no assembly there: the type is the last word outside brackets.
static const char *find_bare_type(const char *start, const char *end)
{
	int depth = 0;
	for (const char *at = end; at-- > start;) {
		depth += (*at == '>' || *at == ']') - (*at == '<' || *at == '[');
		if (*at == ' ' && !depth)
			return at + 1;
	}
	return start;
}

static bool is_stub(const char *symbol)
{
	return starts_with(symbol, "stub<") || starts_with(symbol, "stub ");
}

bool symbol_name_from_runtime(struct symbol_name *name, const char *symbol, bool in_image)
{
	if (is_stub(symbol)) {
		// The number only counts stubs.
		const char *kind = strchr(symbol, ' ');
		symbol_name_clear(name, TIER_STUB);
		text_printf(&name->method, "stub%s", kind ? kind : "");
		return true;
	}
	symbol_name_clear(name, in_image ? TIER_READY_TO_RUN : TIER_JIT);
	const char *end = take_tier(name, symbol), *colons = strstr(symbol, "::"), *type;
	if (!colons || colons + 2 >= end)
		return false;
	const char *result_end = find_assembly(symbol, colons, &type);
	if (result_end) {
		add_between(&name->assembly, result_end + 1, type - 2);
	} else if (name->tier == TIER_JIT) {
		return false;
	} else {
		result_end = type = find_bare_type(symbol, colons);
		const char *bracket =
			*type == '[' ? memchr(type, ']', (size_t)(colons - type)) : NULL;
		type = bracket ? bracket + 1 : type;
	}
	const char *parameters = find_parameters(colons + 2, end);
	add_between(&name->type, type, colons);
	add_between(&name->method, colons + 2, parameters);
	if (result_end > symbol)
		text_add_event_signature(&name->signature,
					 cursor_over(symbol, (size_t)(result_end - 1 - symbol), 0),
					 cursor_over(parameters, (size_t)(end - parameters), 0));
	else
		add_between(&name->signature, parameters, end);
	return name->method.size;
}

struct demangling {
	struct text *text;
	jmp_buf too_long;
};

// A short symbol can expand exponentially. The demangler allocates nothing, so it can be left.
static void add_demangled(const char *piece, size_t size, void *context)
{
	struct demangling *demangling = context;
	if (demangling->text->size + size > LIMIT_DEMANGLED_BYTES || demangling->text->failed)
		longjmp(demangling->too_long, 1);
	text_add_bytes(demangling->text, piece, size);
}

static bool demangle(struct text *text, const char *symbol, int options)
{
	struct demangling demangling = {.text = text};
	if (setjmp(demangling.too_long))
		return false;
	return cplus_demangle_v3_callback(symbol, options | DMGL_ANSI, add_demangled, &demangling);
}

void symbol_name_from_native(struct symbol_name *name, const char *symbol)
{
	symbol_name_clear(name, TIER_NATIVE);
	SCOPED(text_deinit) struct text bare = {0}, whole = {0};
	const char *version = strstr(symbol, "@@");
	add_between(&bare, symbol, version && version > symbol ? version : symbol + strlen(symbol));
	if (!starts_with(symbol, "_Z") || !demangle(&name->method, text_string(&bare), 0)) {
		text_cut(&name->method, 0);
		text_add(&name->method, text_string(&bare));
	} else if (demangle(&whole, text_string(&bare), DMGL_PARAMS | DMGL_RET_DROP) &&
		   starts_with(text_string(&whole), text_string(&name->method))) {
		text_add(&name->signature, text_string(&whole) + name->method.size);
	}
	name->method.failed |= bare.failed || whole.failed;
}
