#include "symbolize/native/elf_cache.h"

#include <stdio.h>

static void close_stream(FILE *file)
{
	if (file)
		fclose(file);
}
DEFINE_AUTO(close_stream, FILE)

void kernel_symbols_deinit(struct kernel_symbols *symbols)
{
	vec_free(&symbols->table);
	arena_deinit(&symbols->names);
}

static bool runs_this_build(const struct file_identity *identity)
{
	AUTO(close_stream) FILE *file = fopen("/sys/kernel/notes", "re");
	uint8_t notes[4096];
	size_t size = file ? fread(notes, 1, sizeof(notes), file) : 0;
	struct cursor id = elf_notes_build_id(cursor_over(notes, size, 0));
	return identity->build_id_size &&
	       cursor_accept(&id, identity->build_id, identity->build_id_size);
}

// Lines are "ADDRESS TYPE NAME". The kernel's own code comes first, in order, from _text to _etext.
// Modules are left out: they lie elsewhere after each boot.
static struct clrtrace_error *read_text(struct kernel_symbols *symbols, FILE *file, uint64_t *text)
{
	char line[1024];
	while (fgets(line, sizeof(line), file)) {
		char *rest;
		uint64_t address = strtoull(line, &rest, 16);
		rest[strcspn(rest, "\n")] = 0;
		if (strlen(rest) < 4 || !strchr("tTwW", rest[1]))
			continue;
		const char *name = rest + 3;
		if (same_text(name, "_text") || (same_text(name, "_stext") && !*text))
			*text = address;
		// Several names for one address are markers such as __sched_text_start, and one
		// function.
		bool marker = strstr(name, "_text_") || same_text(name, "_text") ||
			      same_text(name, "_stext");
		struct symbol symbol = {address, 0, arena_string(&symbols->names, name),
					(uint32_t)(marker ? sizeof(line) : strspn(name, "_")), 0};
		TRY_ALLOC(symbol.name);
		TRY(vec_push(&symbols->table, symbol));
		if (!address || same_text(name, "_etext"))
			break;
	}
	return NULL;
}

struct clrtrace_error *kernel_symbols_load(struct kernel_symbols *symbols,
					   const struct mapping *mapping)
{
	symbols->loaded = true;
	if (!is_kernel_address(mapping->file_offset) || mapping->file_offset == OFFSET_NONE ||
	    !runs_this_build(&mapping->module->identity))
		return NULL;
	AUTO(close_stream) FILE *file = fopen("/proc/kallsyms", "re");
	uint64_t text = 0;
	if (file)
		TRY(read_text(symbols, file, &text));
	if (!text)
		symbols->table.count = 0;
	symbol_table_settle(&symbols->table);
	for (size_t i = 0; i < symbols->table.count; i++) {
		struct symbol *symbol = &symbols->table.items[i];
		symbol->size = i + 1 < symbols->table.count ? symbol[1].start - symbol->start : 0;
		// Each boot moves the kernel. perf gives the address of _text as the file offset.
		symbol->start += mapping->file_offset - text;
	}
	return NULL;
}
