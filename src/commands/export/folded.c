// Folded stacks: a line for each stack, root first, such as "Main;Work 12". Threads are merged. If
// there are several processes, each is the root of its stacks.
#include "commands/export/export.h"
#include "render/names.h"

#include <ctype.h>

struct folded_line {
	uint32_t stack;
	uint64_t weight;
};

struct folding {
	struct arena arena;
	const char **names;	       // by frame
	struct idmap line_ids;	       // by stack
	VEC(struct folded_line) lines; // of the process at hand
	frame_list frames;
};

static void folding_deinit(struct folding *folding)
{
	arena_deinit(&folding->arena);
	idmap_deinit(&folding->line_ids);
	vec_free(&folding->lines);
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
	TRY_ALLOC(folding->names);
	for (uint32_t i = 0; i < count; i++) {
		folding->names[i] =
			escape(&folding->arena, frame_function(&export->frames, i)->name, true);
		TRY_ALLOC(folding->names[i]);
	}
	return NULL;
}

static struct clrtrace_error *gather(struct folding *folding, const struct sample_export *export,
				     const struct export_track *track)
{
	vec_each(index, &track->sums) {
		const struct stack_sum *sum = &export->tree.sums.items[*index];
		uint32_t line;
		TRY(idmap_intern(&folding->line_ids, sum->stack, folding->lines.count, &line));
		if (line == folding->lines.count)
			TRY(vec_push(&folding->lines, (struct folded_line){sum->stack, 0}));
		add_weight(&folding->lines.items[line].weight,
			   shown_weight(export->trace, sum->samples, sum->weight));
	}
	return NULL;
}

// Writes and forgets what was gathered.
static struct clrtrace_error *write_process(struct out *out, const struct sample_export *export,
					    struct folding *folding, const char *name)
{
	const char *root = escape(&folding->arena, name, false);
	TRY_ALLOC(root);
	vec_each(line, &folding->lines) {
		TRY(interrupt_check());
		TRY(stack_tree_frames(&export->tree, line->stack, &folding->frames));
		if (export->process_count > 1)
			out_printf(out, "%s;", root);
		vec_each(frame, &folding->frames) {
			out_string(out, folding->names[*frame]);
			out_char(out, frame == vec_last(&folding->frames) ? ' ' : ';');
		}
		out_printf(out, "%" PRIu64 "\n", line->weight);
	}
	folding->lines.count = 0;
	idmap_deinit(&folding->line_ids);
	folding->line_ids = (struct idmap){0};
	return NULL;
}

static struct clrtrace_error *write_folded(struct out *out, struct sample_export *export)
{
	SCOPED(folding_deinit) struct folding folding = {0};
	TRY(folding_init(&folding, export));
	vec_each(track, &export->tracks) {
		TRY(gather(&folding, export, track));
		if (track == vec_last(&export->tracks) || track[1].opens_process)
			TRY(write_process(out, export, &folding, track->process_label));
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
