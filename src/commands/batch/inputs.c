#include "commands/batch/inputs.h"

#include "base/hash.h"
#include "parsers/input/archive.h"
#include "parsers/record/manifest.h"

struct clrtrace_error *read_signature(const char *path, enum file_signature *signature)
{
	*signature = SIGNATURE_OTHER;
	AUTO(file_close) struct file *file = NULL;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = file_open(path, &file);
	if (error)
		return error_is_fatal(error) ? TAKE(error) : NULL;
	struct file_range range = {file, 0, file->size};
	SCOPED(stream_deinit) struct stream stream = stream_from_file(&range);
	const struct format *format = format_of(&stream);
	if (packing_of(&stream) != PACKING_NONE)
		*signature = SIGNATURE_PACKED;
	else if (format && !format->side_file)
		*signature = SIGNATURE_TRACE;
	return error_is_fatal(stream.error) ? TAKE(stream.error) : NULL;
}

static bool holds(const char *folder, const char *name)
{
	return path_exists(batch_path_in(folder, name).text);
}

// A CTF trace, an LTTng session, or an unpacked archive of perfcollect or `clrtrace record`.
static struct clrtrace_error *is_one_recording(const char *folder, bool *is_one)
{
	enum file_signature metadata;
	TRY(read_signature(batch_path_in(folder, "metadata").text, &metadata));
	*is_one = metadata == SIGNATURE_TRACE || holds(folder, "channel0_0") ||
		  holds(folder, "ust/uid") || holds(folder, "ust/pid") ||
		  holds(folder, RECORD_MANIFEST_NAME) ||
		  (holds(folder, "perfcollect.log") &&
		   (holds(folder, "perf.data.txt") || holds(folder, "perf.data") ||
		    holds(folder, "lttngTrace")));
	return NULL;
}

struct input_search {
	batch_input_list *inputs;
	struct arena *arena;
	const char *root, *side;
};

static struct clrtrace_error *add_entry(const struct input_search *search,
					const struct tree_entry *entry, struct batch_input input)
{
	const char *path = arena_string(search->arena, entry->path);
	TRY_ALLOC(path);
	input.side = search->side;
	input.relative = entry->depth ? path + strlen(search->root) : path_base(path);
	input.relative += strspn(input.relative, "/");
	// "./a" and "a" are one trace, with one report.
	for (input.path = path; starts_with(input.path, "./") && input.path[2] != '/';)
		input.path += 2;
	return vec_push(search->inputs, input);
}

static struct clrtrace_error *visit(void *search, struct tree_entry *entry)
{
	bool folder = entry->kind == PATH_FOLDER, recording = false;
	entry->skip = entry->depth &&
		      (entry->name[0] == '.' || (folder && holds(entry->path, BATCH_STATE)));
	if (entry->skip)
		return NULL;
	// A link to a folder could make a loop, so it is followed only to a recording.
	if (folder || entry->kind == PATH_LINK)
		TRY(is_one_recording(entry->path, &recording));
	if (folder && !recording && !entry->problem)
		return NULL;
	entry->skip = true;
	return add_entry(search, entry,
			 (struct batch_input){.is_folder = folder || recording,
					      .wanted = folder || recording ||
							(!entry->depth && entry->problem)});
}

static struct clrtrace_error *search_all(struct batch *batch, const text_list *paths,
					 const char *side, batch_input_list *inputs)
{
	for (size_t i = 0; i < paths->count; i++) {
		const char *path = paths->items[i];
		if (!*path || same_text(path, "-"))
			return error_new(CLRTRACE_ERROR_USAGE,
					 "a batch reads files and folders, not '%s'", path);
		if (same_file(path_status(path), path_status(batch->folder)))
			return error_new(
				CLRTRACE_ERROR_USAGE,
				"%s is both an input and the output; give -o a folder of its own",
				path);
		size_t size = strlen(path);
		while (size > 1 && path[size - 1] == '/')
			size--;
		struct input_search search = {inputs, &batch->summary.arena, .side = side};
		TRY_ALLOC(search.root = arena_copy(search.arena, path, size));
		TRY(tree_walk(search.root, visit, &search));
	}
	return NULL;
}

// 0 for the files of one recording.
static int recording_order(const struct batch_input *a, const struct batch_input *b)
{
	ORDER_BY(compare_text(a->side, b->side), 0);
	size_t a_stem = etl_stem_size(a->path), b_stem = etl_stem_size(b->path);
	ORDER_BY(a_stem, b_stem);
	return a_stem ? strncmp(a->path, b->path, a_stem) : strcmp(a->path, b->path);
}

// The main ETL has the shortest name.
static int compare_inputs(const void *left, const void *right)
{
	const struct batch_input *a = left, *b = right;
	ORDER_BY(recording_order(a, b), 0);
	ORDER_BY(strlen(a->path), strlen(b->path));
	ORDER_BY(strcmp(a->path, b->path), 0);
	return strcmp(a->relative, b->relative);
}

// Makes the first of `count` files stand for them all. A file that was found twice counts once.
static struct clrtrace_error *join(struct arena *arena, struct batch_input *files, size_t count)
{
	TRY_ALLOC(files->with = arena_array(arena, count, sizeof(*files->with)));
	for (size_t i = 1; i < count; i++)
		if (!same_text(files[i].path, files[i - 1].path))
			files->with[files->with_count++] = files[i].path;
	return NULL;
}

static bool is_in_shard(const struct batch_input *input, const struct batch *batch)
{
	return !batch->summary.shard_count ||
	       hash_bytes(input->relative, strlen(input->relative)) % batch->summary.shard_count ==
		       batch->summary.shard - 1;
}

struct clrtrace_error *batch_find_inputs(struct batch *batch, batch_input_list *inputs)
{
	TRY(search_all(batch, &batch->inputs, NULL, inputs));
	TRY(search_all(batch, &batch->base, "base", inputs));
	TRY(search_all(batch, &batch->compare, "compare", inputs));
	vec_sort(inputs, compare_inputs);
	struct batch_input *all = inputs->items;
	size_t kept = 0;
	for (size_t first = 0, end = 0; first < inputs->count; first = end) {
		while (end < inputs->count && !recording_order(&all[first], &all[end]))
			end++;
		TRY(join(&batch->summary.arena, &all[first], end - first));
		if (is_in_shard(&all[first], batch))
			all[kept++] = all[first];
	}
	inputs->count = kept;
	return NULL;
}
