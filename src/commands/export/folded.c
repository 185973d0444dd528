// Folded stacks: a line for each stack, root first, such as "Main;Work 12". Threads are merged. If
// there are several processes, each is the root of its stacks.
#include "commands/export/export.h"
#include "render/names.h"

#include <ctype.h>

struct folding {
	struct arena arena;
	const char **names; // by frame
	uint64_t *samples;  // by stack, of the process at hand
	VEC(uint32_t) stacks;
	frame_list frames;
};

static void folding_deinit(struct folding *folding)
{
	arena_deinit(&folding->arena);
	vec_free(&folding->stacks);
	vec_free(&folding->frames);
}

// Where a name ends in " 12" or " 1.5", which a reader would take for a second count.
static const char *false_count(const char *name)
{
	const char *space = strrchr(name, ' ');
	bool numeric = space && isdigit((unsigned char)space[1]) &&
		       !space[1 + strspn(space + 1, "0123456789.")];
	return numeric ? space : NULL;
}

// The format has no escapes of its own, so what it cannot hold is spelled as on a terminal.
static const char *escape(struct arena *arena, const char *name, bool may_end_line)
{
	SCOPED(text_deinit) struct text printable = {0};
	SCOPED(text_deinit) struct text escaped = {0};
	text_add_printable(&printable, name);
	const char *at = text_string(&printable), *space = may_end_line ? false_count(at) : NULL;
	for (; *at; at++) {
		// U+FFFE and U+FFFF may not stand in the XML of a flame graph.
		if (starts_with(at, "\xef\xbf\xbe") || starts_with(at, "\xef\xbf\xbf")) {
			text_add(&escaped, at[2] == '\xbe' ? "\\ufffe" : "\\uffff");
			at += 2;
		} else if (*at == ';' || at == space) {
			text_printf(&escaped, "\\x%02x", *at);
		} else {
			text_add_char(&escaped, *at);
		}
	}
	if (printable.failed || escaped.failed)
		return NULL;
	return arena_string(arena, escaped.size ? escaped.bytes : "[empty name]");
}

static struct clrtrace_error *folding_init(struct folding *folding,
					   const struct sample_export *export)
{
	size_t count = export->frames.frames.count;
	folding->names = arena_array(&folding->arena, count, sizeof(*folding->names));
	folding->samples =
		arena_array(&folding->arena, export->tree.nodes.count, sizeof(*folding->samples));
	TRY_ALLOC(folding->names && folding->samples);
	for (uint32_t i = 0; i < count; i++) {
		folding->names[i] =
			escape(&folding->arena, frame_function(&export->frames, i)->name, true);
		TRY_ALLOC(folding->names[i]);
	}
	return NULL;
}

static struct clrtrace_error *gather(struct folding *folding, const struct track *track)
{
	vec_each(count, &track->counts) {
		if (!folding->samples[count->stack])
			TRY(vec_push(&folding->stacks, count->stack));
		folding->samples[count->stack] += count->samples;
	}
	return NULL;
}

// Writes and forgets what was gathered.
static struct clrtrace_error *write_process(struct out *out, const struct sample_export *export,
					    struct folding *folding, const char *name)
{
	const char *root = escape(&folding->arena, name, false);
	TRY_ALLOC(root);
	vec_each(stack, &folding->stacks) {
		TRY(interrupt_check());
		TRY(sample_tree_frames(&export->tree, *stack, &folding->frames));
		if (export->process_count > 1)
			out_printf(out, "%s;", root);
		vec_each(frame, &folding->frames) {
			out_string(out, folding->names[*frame]);
			out_char(out, frame == vec_last(&folding->frames) ? ' ' : ';');
		}
		out_printf(out, "%" PRIu64 "\n", folding->samples[*stack]);
		folding->samples[*stack] = 0;
	}
	folding->stacks.count = 0;
	return NULL;
}

static struct clrtrace_error *write_folded(struct out *out, struct sample_export *export)
{
	SCOPED(folding_deinit) struct folding folding = {0};
	TRY(folding_init(&folding, export));
	const struct track_label *labels = export->labels.items;
	for (size_t i = 0; i < export->labels.count; i++) {
		TRY(gather(&folding, &export->tree.tracks.items[i]));
		if (i + 1 == export->labels.count || labels[i + 1].opens_process)
			TRY(write_process(out, export, &folding, labels[i].process));
	}
	return NULL;
}

const struct export_format folded_export = {
	.name = "folded",
	.suffixes = {".folded", ".collapsed"},
	.detail = SAMPLES_COUNTED,
	.names_only = true,
	.write = write_folded,
};
