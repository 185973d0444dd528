#include "parsers/ctf/stage.h"

#include <stdio.h>

// A job is small, so that the copies take little room and starting again after damage is cheap.
enum {
	JOB_BYTES = 64 * 1024 * 1024,
	JOB_FILES = 64,
	COPY_BYTES = 64 * 1024
};

struct ctf_file_name ctf_stage_file_name(size_t file)
{
	struct ctf_file_name name;
	snprintf(name.text, sizeof(name.text), "%zu", file);
	return name;
}

static struct clrtrace_error *copy_packet(const struct file *from, const struct ctf_packet *packet,
					  struct file *to)
{
	uint8_t piece[COPY_BYTES];
	for (uint64_t done = 0; done < packet->size; done += sizeof(piece)) {
		size_t size = (size_t)MIN(sizeof(piece), packet->size - done);
		TRY(file_read(from, packet->stream->offset + packet->offset + done, piece, size));
		TRY(file_append(to, piece, size));
	}
	return NULL;
}

// How many of the next packets make up all of the file, or 0 if they do not.
static size_t packets_filling(const struct file *file, const struct ctf_packet *packets,
			      size_t count)
{
	size_t taken = 0;
	uint64_t size = 0;
	while (taken < count && packets[taken].stream == packets->stream)
		size += packets[taken++].size;
	return size == file->size ? taken : 0;
}

// Takes the next packets for as long as they are of one stream. A sound file needs no copy.
static struct clrtrace_error *add_file(struct ctf_stage *stage, const struct ctf_traces *traces,
				       const struct ctf_packet *packets, size_t count)
{
	AUTO(file_close) struct file *opened = NULL;
	const struct file *from = NULL;
	TRY(ctf_stream_open(traces, packets->stream, &from, &opened));
	TRY(vec_push(&stage->files, (struct ctf_staged_file){.first = packets}));
	struct ctf_staged_file *staged = vec_last(&stage->files);
	staged->packets = opened ? packets_filling(opened, packets, count) : 0;
	if (staged->packets) {
		stage->packets += staged->packets;
		stage->bytes += opened->size;
		staged->file = TAKE(opened);
		return NULL;
	}
	TRY(file_create_temporary(packets->stream->name, &staged->file));
	for (const struct ctf_packet *packet = packets;
	     packet < packets + count && packet->stream == packets->stream &&
	     stage->bytes < JOB_BYTES;
	     packet++) {
		TRY(copy_packet(from, packet, staged->file));
		staged->packets++;
		stage->packets++;
		stage->bytes += packet->size;
	}
	return NULL;
}

// Links `name` to the file, or with no file removes the link.
static bool set_link(const struct ctf_stage *stage, const char *name, const struct file *file)
{
	struct path_buffer path = path_printf("%s/%s", stage->folder.text, name);
	return file ? file_link(file, path.text) : remove(path.text) == 0;
}

static struct clrtrace_error *make_folder(struct ctf_stage *stage)
{
	bool linked = folder_create_private(path_printf("%s/clrtrace-XXXXXX", temporary_folder()),
					    &stage->folder) &&
		      set_link(stage, "metadata", stage->metadata);
	for (size_t i = 0; linked && i < stage->files.count; i++)
		linked = set_link(stage, ctf_stage_file_name(i).text, stage->files.items[i].file);
	return linked ? NULL
		      : error_errno(CLRTRACE_ERROR_OUTPUT,
				    "cannot make a temporary folder in %s (TMPDIR picks the place)",
				    temporary_folder());
}

struct clrtrace_error *ctf_stage_init(struct ctf_stage *stage, const struct ctf_traces *traces,
				      const struct ctf_trace *trace,
				      const struct ctf_packet *packets, size_t count)
{
	if (!file_can_link())
		return error_errno(CLRTRACE_ERROR_UNSUPPORTED, "%s: reading CTF needs /proc",
				   trace->metadata_name);
	TRY(file_create_temporary(trace->metadata_name, &stage->metadata));
	TRY(file_append(stage->metadata, trace->metadata.text.bytes, trace->metadata.text.size));
	while (stage->packets < count && stage->bytes < JOB_BYTES && stage->files.count < JOB_FILES)
		TRY(add_file(stage, traces, packets + stage->packets, count - stage->packets));
	return make_folder(stage);
}

// By name, as listing the folder takes memory that the child may have run out of.
void ctf_stage_remove(const struct ctf_stage *stage)
{
	if (!stage->folder.text[0])
		return;
	set_link(stage, "metadata", NULL);
	for (size_t i = 0; i < stage->files.count; i++)
		set_link(stage, ctf_stage_file_name(i).text, NULL);
	remove(stage->folder.text);
}

void ctf_stage_deinit(struct ctf_stage *stage)
{
	ctf_stage_remove(stage);
	file_close(stage->metadata);
	vec_each(staged, &stage->files)
		file_close(staged->file);
	vec_free(&stage->files);
}
