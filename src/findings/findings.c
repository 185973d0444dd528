#include "findings/findings.h"

#include "base/text.h"
#include "findings/loss.h"
#include "findings/remedies.h"

#define CODE(name, effect, meaning) \
	static const struct finding_code code_##name = {#name, EFFECT_##effect, meaning};
#include "findings/table.h"

const struct finding_code *const finding_codes[] = {
#define CODE(name, ...) &code_##name,
#include "findings/table.h"
	NULL};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): most remedies are joined from several literals.
const struct finding_kind finding_kinds[FINDING_COUNT] = {
#define KIND(name, code, severity, message, ...) \
	{&code_##code, SEVERITY_##severity, .remedies = __VA_ARGS__},
#include "findings/table.h"
};
// NOLINTEND(bugprone-suspicious-missing-comma)

const struct loss_kind loss_kinds[LOSS_KINDS] = {
#define X(name, key, finding, hides_events, what) {key, FINDING_##finding, hides_events, what},
	LOSS_TABLE(X)
#undef X
};

const char *severity_name(enum severity severity)
{
	static const char *const names[] = {"error", "warning", "info"};
	return names[severity];
}

enum finding_effect finding_code_effect(const char *name)
{
	const struct finding_code *const *code = finding_codes;
	while (*code && !same_text((*code)->name, name))
		code++;
	return *code ? (*code)->effect : EFFECT_NONE;
}

struct finding finding_of(uint32_t pid, enum finding_id id, const char *message)
{
	const struct finding_kind *kind = &finding_kinds[id];
	return (struct finding){id, kind->code->name, kind->severity, pid, message, NULL};
}

struct clrtrace_error *findings_add(finding_list *findings, struct arena *arena, uint32_t pid,
				    enum finding_id id, const char *message, va_list facts)
{
	SCOPED(text_deinit) struct text raw = {0}, repaired = {0};
	text_vprintf(&raw, message, facts);
	text_add_repaired(&repaired, text_string(&raw), raw.size);
	struct finding finding = finding_of(pid, id, arena_string(arena, text_string(&repaired)));
	TRY_ALLOC(finding.message && !raw.failed && !repaired.failed);
	return vec_push(findings, finding);
}

static const char *remedy_for(const char *const *remedies, enum recorder recorder)
{
	return remedies[remedies[recorder] ? recorder : 0];
}

static bool applies(const struct special_remedy *special, const struct recording_setup *setup)
{
	return (!special->only || special->only >> setup->recorder & 1) &&
	       (setup->recorded & special->with) == special->with &&
	       !(setup->recorded & special->without);
}

const char *finding_remedy(enum finding_id id, const struct recording_setup *setup)
{
	const struct finding_kind *kind = &finding_kinds[id];
	for (size_t i = 0; i < COUNT_OF(kind->instead); i++) {
		const struct special_remedy *special = &kind->instead[i];
		const char *remedy = remedy_for(special->remedies, setup->recorder);
		if (remedy && applies(special, setup))
			return remedy;
	}
	return remedy_for(kind->remedies, setup->recorder);
}

struct clrtrace_error *finding_advise(struct finding *finding, const struct recording_setup *setup,
				      struct arena *arena)
{
	finding->remedy = finding_remedy(finding->id, setup);
	if (finding_kinds[finding->id].offers_images && setup->images_would_help)
		TRY_ALLOC(finding->remedy = arena_printf(arena, "%s " OR_IMAGES, finding->remedy));
	// .NET Core 3.1 and older call themselves 4.0.
	if (finding_kinds[finding->id].names_runtime && setup->runtime_version &&
	    !starts_with(setup->runtime_version, "4."))
		finding->remedy = arena_printf(
			arena, "%s The runtime was .NET %s%s%s, and each vendor's build differs.",
			finding->remedy, setup->runtime_version, setup->arch ? " on " : "",
			setup->arch ? setup->arch : "");
	TRY_ALLOC(finding->remedy);
	return NULL;
}
