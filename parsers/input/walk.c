#include "parsers/input/walk.h"

#include "base/limits.h"
#include "os/path.h"
#include "parsers/input/archive.h"

#include <errno.h>

// Passes on an error that ends all reading, and gives any other to `walk->damaged`. Takes it over.
static struct clrtrace_error *walk_survive(struct walk *walk, struct clrtrace_error *error)
{
	if (!error || error_is_fatal(error) || error->code == CLRTRACE_ERROR_LIMIT)
		return error;
	AUTO(clrtrace_error_free) struct clrtrace_error *reason = error;
	return walk->damaged(walk, reason);
}

static void walk_progress(const struct walk *walk, const char *name, uint64_t done, uint64_t total)
{
	if (walk->progress)
		walk->progress(walk->progress_context, name, done, total);
}

struct walked_archive {
	struct walk *walk;
	struct unpacker *unpacker;
};

static struct clrtrace_error *read_member(void *context, void *to, size_t size, size_t *got)
{
	struct walk *walk = ((struct walked_archive *)context)->walk;
	struct unpacker *unpacker = ((struct walked_archive *)context)->unpacker;
	TRY(unpacker_read(unpacker, to, size, got));
	if (unpacker->file && unpacker->stream->path)
		walk_progress(walk, unpacker->name, unpacker->position, unpacker->file->size);
	walk->bytes_unpacked += *got;
	if (walk->bytes_unpacked <= LIMIT_EXPANSION_FREE_BYTES ||
	    walk->bytes_unpacked / LIMIT_EXPANSION_RATIO <= walk->bytes_read)
		return NULL;
	return error_new(
		CLRTRACE_ERROR_LIMIT,
		"%s: unpacks past the limit of %d times its size. Unpack it first if that is right",
		unpacker->name, LIMIT_EXPANSION_RATIO);
}

static struct clrtrace_error *walk_members(struct walk *walk, struct stream *stream,
					   enum packing packing, bool named)
{
	if (walk->archive_depth > LIMIT_ARCHIVE_DEPTH)
		return error_new(
			CLRTRACE_ERROR_LIMIT,
			"%s: is past the limit of %d archives or compressions inside each other",
			stream->name, LIMIT_ARCHIVE_DEPTH);
	AUTO(file_close) struct file *file = NULL;
	struct clrtrace_error *error =
		packing == PACKING_INDEXED ? stream_keep(stream, &file) : NULL;
	if (error)
		return walk_survive(walk, error);
	if (file && stream->path)
		walk->bytes_read += file->size;
	SCOPED(unpacker_deinit)
	struct unpacker unpacker = {
		.name = stream->name, .packing = packing, .file = file, .stream = stream};
	while (unpacker_next(&unpacker)) {
		if (++walk->members > LIMIT_ARCHIVE_MEMBERS)
			return error_new(CLRTRACE_ERROR_LIMIT,
					 "%s: is past the limit of %d members", stream->name,
					 LIMIT_ARCHIVE_MEMBERS);
		struct walked_archive from = {walk, &unpacker};
		SCOPED(stream_deinit)
		struct stream member =
			stream_from_source(unpacker.member_name.bytes, read_member, &from);
		if (unpacker.member_is_file)
			TRY(walk_stream(walk, &member, named && !unpacker.member_path));
	}
	return walk_survive(walk, TAKE(unpacker.error));
}

struct clrtrace_error *walk_stream(struct walk *walk, struct stream *stream, bool named)
{
	enum packing packing = packing_of(stream);
	AUTO(clrtrace_error_free) struct clrtrace_error *error = NULL;
	if (packing == PACKING_NONE) {
		error = walk->visit(walk, stream, named);
	} else {
		walk->archive_depth++;
		error = walk_members(walk, stream, packing, named);
		walk->archive_depth--;
	}
	// What a reader makes of an early end matters less than why the stream ended.
	if (error && stream->error && !error_is_fatal(error))
		return TAKE(stream->error);
	return error ? TAKE(error) : walk_survive(walk, TAKE(stream->error));
}

struct walked_file {
	struct walk *walk;
	const struct file *file;
	uint64_t done;
};

static struct clrtrace_error *read_file(void *context, void *to, size_t size, size_t *got)
{
	struct walked_file *from = context;
	TRY(file_read_next(from->file, from->done, to, size, got));
	from->done += *got;
	from->walk->bytes_read += *got;
	walk_progress(from->walk, from->file->name, from->done, from->file->size);
	return NULL;
}

static struct clrtrace_error *walk_file(struct walk *walk, const char *path, bool regular,
					bool named)
{
	// A member of a folder could be swapped for a pipe that nobody writes to.
	AUTO(file_close) struct file *file = NULL;
	struct clrtrace_error *error =
		named ? file_open_sequential(path, &file) : file_open(path, &file);
	if (error)
		return named ? error : walk_survive(walk, error);
	struct walked_file from = {walk, file, 0};
	SCOPED(stream_deinit)
	struct stream stream = stream_from_source(file->name, read_file, &from);
	stream.path = regular ? path : NULL;
	stream.size = file->size;
	return walk_stream(walk, &stream, named);
}

// Links to files are followed. Links to folders are not, so there are no loops.
static struct clrtrace_error *walk_entry(void *walk, struct tree_entry *entry)
{
	entry->skip = entry->depth && entry->name[0] == '.';
	// A recording that is under way may replace its files.
	if (entry->skip || entry->problem == ENOENT)
		return NULL;
	if (entry->problem)
		return walk_survive(walk, error_new(CLRTRACE_ERROR_INPUT, "%s: %s", entry->path,
						    strerror(entry->problem)));
	if (entry->kind == PATH_FOLDER && entry->depth > LIMIT_FOLDER_DEPTH)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "%s: is past the limit of %d folders inside each other",
				 entry->path, LIMIT_FOLDER_DEPTH);
	return path_status(entry->path).kind == PATH_FILE
		       ? walk_file(walk, entry->path, true, false)
		       : NULL;
}

struct clrtrace_error *walk_path(struct walk *walk, const char *path)
{
	enum path_kind kind = same_text(path, "-") ? PATH_SPECIAL : path_status(path).kind;
	return kind == PATH_FOLDER ? tree_walk(path, walk_entry, walk)
				   : walk_file(walk, path, kind == PATH_FILE, true);
}
