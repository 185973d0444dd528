#include "symbolize/native/elf_cache.h"

#include "base/hash.h"
#include "os/path.h"
#include "symbolize/native/symbol_name.h"
#include "symbolize/search/finder.h"
#include "symbolize/search/inode.h"

enum {
	SMALLEST_PAGE = 4096,
	LARGEST_PAGE = 65536,
};

struct elf_search {
	struct elf_cache *cache;
	const struct process *process;
	const struct module *module;
	struct elf_entry *entry;
	struct cursor build_id;	  // the trace's, or that of the file that was accepted
	struct text *other_build; // the first file of another build
};

void elf_cache_deinit(struct elf_cache *cache)
{
	vec_each(entry, &cache->entries) {
		elf_file_close(entry->binary);
		elf_file_close(entry->debug);
	}
	vec_free(&cache->entries);
	idmap_deinit(&cache->by_identity);
	text_deinit(&cache->first_mismatch);
}

// perf pads a short id with zeros, and cuts a long one at 20 bytes.
static bool same_build(struct cursor wanted, struct cursor id)
{
	if (!cursor_left(&id) ||
	    !cursor_accept(&wanted, id.at, MIN(cursor_left(&id), cursor_left(&wanted))))
		return false;
	while (cursor_left(&wanted)) {
		if (cursor_u8(&wanted))
			return false;
	}
	return true;
}

bool is_named_by_user(const struct symbolize_options *options, const struct file *file)
{
	for (size_t i = 0; i < options->image_count; i++) {
		if (same_file(path_status(options->images[i]), file_status(file)))
			return true;
	}
	return false;
}

bool elf_is_what_ran(const struct trace *trace, const struct symbolize_options *options,
		     const struct module *module, const struct file *file,
		     const struct elf_file *elf)
{
	const struct file_identity *identity = &module->identity;
	if (identity->build_id_size)
		return same_build(cursor_over(identity->build_id, identity->build_id_size, 0),
				  elf->build_id);
	return is_mapped_inode(trace, module, file) == MAYBE_YES || is_named_by_user(options, file);
}

static bool is_complete(const struct elf_entry *entry)
{
	return entry->binary && (entry->debug || !entry->binary->stripped);
}

static struct clrtrace_error *try_file(void *context, struct file **file)
{
	struct elf_search *search = context;
	struct elf_entry *entry = search->entry;
	AUTO(elf_file_close) struct elf_file *elf = NULL;
	TRY(elf_file_open(*file, &elf));
	if (!cursor_left(&search->build_id)) {
		if (!elf_is_what_ran(search->cache->trace, search->cache->options, search->module,
				     *file, elf))
			return NULL;
	} else if (!same_build(search->build_id, elf->build_id)) {
		if (!search->other_build->size)
			text_add(search->other_build, (*file)->name);
		return NULL;
	}
	struct elf_file **slot = entry->binary || elf->debug_only ? &entry->debug : &entry->binary;
	if (*slot || (slot == &entry->debug && elf->stripped))
		return NULL;
	TRY(elf_file_load(elf));
	search->build_id = elf->build_id;
	*slot = TAKE(elf);
	if (is_complete(entry))
		file_close(TAKE(*file));
	return NULL;
}

static struct clrtrace_error *try_path(struct elf_search *search, const char *path)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(path, &file));
	return file ? try_file(search, &file) : NULL;
}

enum elf_lookup {
	AT_PATH,
	BY_NAME // wherever the finder looks
};

PRINTF_LIKE(3, 4)
static struct clrtrace_error *look(struct elf_search *search, enum elf_lookup lookup,
				   const char *format, ...)
{
	if (is_complete(search->entry))
		return NULL;
	SCOPED(text_deinit) struct text path = {0};
	va_list arguments;
	va_start(arguments, format);
	text_vprintf(&path, format, arguments);
	va_end(arguments);
	TRY(text_check(&path));
	if (lookup == BY_NAME)
		return finder_search(search->cache->finder, search->process, path.bytes, try_file,
				     search);
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = try_path(search, path.bytes);
	return error && error_is_fatal(error) ? TAKE(error) : NULL;
}

// The stores of distributions, and perf's own cache.
static struct clrtrace_error *look_by_build_id(struct elf_search *search)
{
	SCOPED(text_deinit) struct text id = {0};
	for (struct cursor c = search->build_id; cursor_left(&c);)
		text_printf(&id, id.size ? "%02x" : "%02x/", cursor_u8(&c));
	if (!id.size || id.failed)
		return text_check(&id);
	TRY(look(search, BY_NAME, "/usr/lib/debug/.build-id/%s.debug", id.bytes));
	const char *home = getenv("HOME");
	static const char *const cached[] = {"elf", "debug", "vdso"};
	for (size_t i = 0; home && i < COUNT_OF(cached); i++)
		TRY(look(search, AT_PATH, "%s/.debug/.build-id/%s/%s", home, id.bytes, cached[i]));
	return NULL;
}

static bool has_symbols(const struct elf_entry *entry)
{
	return entry->debug || is_complete(entry);
}

// The server keeps only a file that is taken, and reports any other itself.
static struct clrtrace_error *try_fetched(void *context, struct file **file)
{
	struct elf_search *search = context;
	size_t mismatch_size = search->other_build->size;
	TRY(try_file(search, file));
	text_cut(search->other_build, mismatch_size);
	if (has_symbols(search->entry))
		file_close(TAKE(*file));
	return NULL;
}

static struct clrtrace_error *look_in_symbol_stores(struct elf_search *search)
{
	if (!cursor_left(&search->build_id))
		return NULL;
	const struct symbolize_options *options = search->cache->options;
	SCOPED(text_deinit) struct text id = {0};
	text_add_elf_debug_id(&id, search->build_id);
	TRY(text_check(&id));
	for (size_t i = 0; i < options->image_count; i++)
		TRY(look(search, AT_PATH, "%s/" ELF_DEBUG_NAME "/%s/" ELF_DEBUG_NAME,
			 options->images[i], id.bytes));
	if (has_symbols(search->entry))
		return NULL;
	return symbol_server_search_elf(search->cache->server, path_base(search->module->path),
					search->build_id, try_fetched, search);
}

static struct clrtrace_error *look_everywhere(struct elf_search *search)
{
	const char *path = search->module->path;
	int folder = (int)(path_base(path) - path);
	if (path[0] != '[')
		TRY(look(search, BY_NAME, "%s", path));
	const char *link = search->entry->binary ? search->entry->binary->debug_link : NULL;
	if (link) {
		TRY(look(search, BY_NAME, "%.*s%s", folder, path, link));
		TRY(look(search, AT_PATH, "%.*s.debug/%s", folder, path, link));
		TRY(look(search, AT_PATH, "/usr/lib/debug%.*s%s", folder, path, link));
	}
	TRY(look(search, BY_NAME, "%s.dbg", path));
	TRY(look(search, BY_NAME, "%s.debug", path));
	TRY(look_by_build_id(search));
	return look_in_symbol_stores(search);
}

static struct clrtrace_error *note_mismatch(const struct elf_search *search)
{
	struct text *message = &search->cache->first_mismatch;
	if (search->cache->mismatches++)
		return NULL;
	const struct file_identity *identity = &search->module->identity;
	text_printf(message, "%s was not used: it is not the build that ran, whose id is ",
		    search->other_build->bytes);
	for (size_t i = 0; i < identity->build_id_size; i++)
		text_printf(message, "%02x", identity->build_id[i]);
	text_add_char(message, '.');
	return text_check(message);
}

struct clrtrace_error *elf_cache_raise_mismatches(struct elf_cache *cache, struct trace *trace)
{
	struct text *message = &cache->first_mismatch;
	if (!cache->mismatches)
		return NULL;
	if (cache->mismatches > 1)
		text_printf(message, " The same goes for %zu more.", cache->mismatches - 1);
	TRY(text_check(message));
	return trace_raise(trace, PID_UNKNOWN, FINDING(SYMBOLS_MISMATCH, message->bytes));
}

static struct clrtrace_error *fill(struct elf_search *search)
{
	TRY(look_everywhere(search));
	TRY(text_check(search->other_build));
	const struct elf_file *elf = elf_entry_symbols(search->entry);
	if (!elf)
		return search->other_build->size ? note_mismatch(search) : NULL;
	vec_each(function, &elf->functions) {
		if (function->tag == ELF_CODE_MANAGED && !cursor_left(&search->entry->aot_program))
			search->entry->aot_program = nativeaot_program(function->name);
	}
	return NULL;
}

struct clrtrace_error *elf_cache_find(struct elf_cache *cache, const struct process *process,
				      const struct module *module, struct elf_entry *entry)
{
	const struct file_identity *identity = &module->identity;
	const uint64_t parts[] = {pool_id(module->path),
				  identity->build_id_size
					  ? hash_bytes(identity->build_id, identity->build_id_size)
					  : identity->inode};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	uint32_t index = idmap_get(&cache->by_identity, key);
	if (index == ID_NONE) {
		index = (uint32_t)cache->entries.count;
		TRY(vec_push(&cache->entries,
			     (struct elf_entry){.aot_program = cursor_over(NULL, 0, 0)}));
		TRY(idmap_put(&cache->by_identity, key, index));
		SCOPED(text_deinit) struct text other_build = {0};
		struct elf_search search = {
			cache,
			process,
			module,
			vec_last(&cache->entries),
			cursor_over(identity->build_id, identity->build_id_size, 0),
			&other_build};
		TRY(fill(&search));
	}
	*entry = cache->entries.items[index];
	return NULL;
}

// A debug file alone has no file offsets, but a mapping as large as a segment is that segment.
static bool find_debug_bias(const struct elf_segment *segment, const struct mapping *mapping,
			    uint64_t *bias)
{
	// Where the code comes first, as on Arm, its mapping is made as large as all segments.
	if (!segment->address) {
		*bias = mapping->start - mapping->file_offset;
		return true;
	}
	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
		uint64_t first = segment->address & -page;
		uint64_t end = (segment->address + segment->size + page - 1) & -page;
		if (end - first == mapping->end - mapping->start && mapping->start % page == 0) {
			*bias = mapping->start - first;
			return true;
		}
	}
	return false;
}

bool elf_entry_bias(const struct elf_entry *entry, const struct mapping *mapping, uint64_t address,
		    uint64_t *bias)
{
	if (!entry->binary)
		return entry->debug->code.count == 1 &&
		       find_debug_bias(entry->debug->code.items, mapping, bias);
	uint64_t offset = address - mapping->start + mapping->file_offset;
	vec_each(segment, &entry->binary->code) {
		if (offset - segment->file_offset < segment->file_size) {
			*bias = address - (offset - segment->file_offset + segment->address);
			return true;
		}
	}
	return false;
}
