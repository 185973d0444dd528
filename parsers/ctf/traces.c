#include "parsers/ctf/traces.h"

enum {
	SPOOL_PIECE_BYTES = 256 * 1024
};

void ctf_traces_deinit(struct ctf_traces *traces)
{
	vec_each(trace, &traces->by_folder) {
		text_deinit(&trace->metadata.text);
		vec_free(&trace->streams);
		vec_free(&trace->packets);
	}
	vec_free(&traces->by_folder);
	pool_deinit(&traces->folders);
	arena_deinit(&traces->names);
	file_close(traces->spool);
}

// The trace of the file's folder. NULL means no memory.
static struct ctf_trace *trace_of(struct ctf_traces *traces, const char *name)
{
	// At the top of an archive, "a.zip:metadata", the colon ends the folder.
	size_t size = strlen(name);
	while (size && !strchr("/\\:", name[size - 1]))
		size--;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *no_room = vec_reserve(&traces->by_folder, 1);
	const char *folder = no_room ? NULL : pool_add_bytes(&traces->folders, name, size);
	if (!folder)
		return NULL;
	if (pool_id(folder) == traces->by_folder.count)
		traces->by_folder.items[traces->by_folder.count++] = (struct ctf_trace){0};
	return &traces->by_folder.items[pool_id(folder)];
}

struct clrtrace_error *ctf_traces_add_metadata(struct ctf_traces *traces, struct stream *stream,
					       struct facts *facts)
{
	struct ctf_trace *trace = trace_of(traces, stream->name);
	TRY_ALLOC(trace);
	if (trace->metadata_name)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: its folder has CTF metadata already",
				 stream->name);
	TRY(ctf_metadata_read(&trace->metadata, stream, facts));
	trace->metadata_name = arena_string(&traces->names, stream->name);
	TRY_ALLOC(trace->metadata_name);
	return NULL;
}

static struct clrtrace_error *spool(struct ctf_traces *traces, struct stream *stream,
				    struct ctf_stream *kept)
{
	if (!traces->spool)
		TRY(file_create_temporary("a temporary copy of CTF streams", &traces->spool));
	kept->offset = traces->spool->size;
	while (!stream_at_end(stream)) {
		struct cursor piece = stream_take(stream, SPOOL_PIECE_BYTES);
		TRY(file_append(traces->spool, piece.at, cursor_left(&piece)));
	}
	kept->size = traces->spool->size - kept->offset;
	return NULL;
}

static struct clrtrace_error *remember_path(struct ctf_traces *traces, const char *path,
					    struct ctf_stream *kept)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(path, &file));
	kept->size = file->size;
	kept->path = arena_string(&traces->names, path);
	TRY_ALLOC(kept->path);
	return NULL;
}

struct clrtrace_error *ctf_traces_add_stream(struct ctf_traces *traces, struct stream *stream)
{
	struct ctf_trace *trace = trace_of(traces, stream->name);
	TRY_ALLOC(trace);
	struct ctf_stream kept = {.name = arena_string(&traces->names, stream->name)};
	TRY_ALLOC(kept.name);
	TRY(stream->path ? remember_path(traces, stream->path, &kept)
			 : spool(traces, stream, &kept));
	return vec_push(&trace->streams, kept);
}

struct clrtrace_error *ctf_stream_open(const struct ctf_traces *traces,
				       const struct ctf_stream *stream, const struct file **file,
				       struct file **opened)
{
	if (stream->path)
		TRY(file_open(stream->path, opened));
	*file = stream->path ? *opened : traces->spool;
	return NULL;
}
