#include "parsers/pdb/streams.h"

#include "base/limits.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0"
#define STREAM_DELETED UINT32_MAX

enum {
	BLOCK_BYTES_MIN = 512,
	BLOCK_BYTES_MAX = 65536,
};

struct msf_stream {
	uint32_t size;
	struct cursor blocks;
};

struct clrtrace_error *msf_damaged(const struct msf *msf, const char *what)
{
	return error_new(CLRTRACE_ERROR_INPUT, "%s: %s is damaged", msf->file->name, what);
}

void msf_deinit(struct msf *msf)
{
	free(TAKE(msf->streams));
	free(TAKE(msf->directory));
}

static uint64_t block_list_bytes(const struct msf *msf, uint64_t size)
{
	return (size + msf->block_size - 1) / msf->block_size * sizeof(uint32_t);
}

// Blocks that follow each other in the file are read at once.
static struct clrtrace_error *read_blocks(const struct msf *msf, struct cursor blocks,
					  uint64_t offset, uint8_t *to, size_t size)
{
	cursor_skip(&blocks, offset / msf->block_size * sizeof(uint32_t));
	size_t within = (size_t)(offset % msf->block_size);
	for (size_t done = 0, run; done < size; done += run, within = 0) {
		uint64_t first = cursor_u32(&blocks);
		if (cursor_failed(&blocks))
			return msf_damaged(msf, "a stream's list of blocks");
		run = msf->block_size - within;
		for (uint32_t next = htole32((uint32_t)first + 1);
		     done + run < size && cursor_accept(&blocks, &next, sizeof(next));
		     next = htole32(le32toh(next) + 1))
			run += msf->block_size;
		run = MIN(run, size - done);
		TRY(file_read(msf->file, first * msf->block_size + within, to + done, run));
	}
	return NULL;
}

static struct clrtrace_error *load_blocks(const struct msf *msf, struct cursor blocks,
					  uint64_t offset, uint64_t size,
					  struct loaded_bytes *bytes)
{
	if (size > msf->file->size)
		return msf_damaged(msf, "a stream's size");
	if (size > LIMIT_BLOCK_BYTES)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: a table is past the limit of %d MiB",
				 msf->file->name, LIMIT_BLOCK_BYTES >> 20);
	bytes->memory = malloc((size_t)size + 1);
	TRY_ALLOC(bytes->memory);
	bytes->cursor = cursor_over(bytes->memory, (size_t)size, offset);
	return read_blocks(msf, blocks, offset, bytes->memory, (size_t)size);
}

static struct clrtrace_error *read_directory(struct msf *msf, struct cursor c)
{
	uint32_t count = cursor_u32(&c);
	struct cursor sizes = cursor_take(&c, (uint64_t)count * sizeof(uint32_t));
	// Streams are referred to by 16 bits.
	count = MIN(count, UINT16_MAX);
	msf->streams = new_array(count, sizeof(*msf->streams));
	TRY_ALLOC(msf->streams);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t size = cursor_u32(&sizes);
		size = size == STREAM_DELETED ? 0 : size;
		msf->streams[i] =
			(struct msf_stream){size, cursor_take(&c, block_list_bytes(msf, size))};
	}
	msf->stream_count = count;
	return cursor_failed(&c) ? msf_damaged(msf, "the directory of streams") : NULL;
}

struct clrtrace_error *msf_init(struct msf *msf, const struct file *file)
{
	*msf = (struct msf){.file = file};
	uint8_t head[BLOCK_BYTES_MIN];
	size_t head_size = (size_t)MIN(sizeof(head), file->size);
	TRY(file_read(file, 0, head, head_size));
	struct cursor c = cursor_over(head, head_size, 0);
	if (!cursor_accept(&c, MAGIC, sizeof(MAGIC)))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "%s: not a Windows PDB", file->name);
	msf->block_size = cursor_u32(&c);
	cursor_skip(&c, 8); // the free block map, the number of blocks
	uint32_t directory_size = cursor_u32(&c);
	cursor_skip(&c, 4);
	if (cursor_failed(&c) || msf->block_size < BLOCK_BYTES_MIN ||
	    msf->block_size > BLOCK_BYTES_MAX)
		return msf_damaged(msf, "the header");

	// The header lists the blocks that list the blocks of the directory.
	SCOPED(loaded_bytes_deinit) struct loaded_bytes blocks = {0};
	SCOPED(loaded_bytes_deinit) struct loaded_bytes directory = {0};
	TRY(load_blocks(msf, c, 0, block_list_bytes(msf, directory_size), &blocks));
	TRY(load_blocks(msf, blocks.cursor, 0, directory_size, &directory));
	msf->directory = TAKE(directory.memory);
	return read_directory(msf, directory.cursor);
}

struct msf_range msf_whole(const struct msf *msf, uint32_t stream)
{
	return (struct msf_range){stream, 0,
				  stream < msf->stream_count ? msf->streams[stream].size : 0};
}

struct clrtrace_error *msf_load(const struct msf *msf, struct msf_range range,
				struct loaded_bytes *bytes)
{
	bytes->cursor = cursor_over(NULL, 0, 0);
	if (range.size == 0)
		return NULL;
	if (range.offset + range.size > msf_whole(msf, range.stream).size)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: stream %" PRIu32 " is too short",
				 msf->file->name, range.stream);
	return load_blocks(msf, msf->streams[range.stream].blocks, range.offset, range.size, bytes);
}
