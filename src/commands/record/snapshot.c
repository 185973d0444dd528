#include "commands/record/snapshot.h"

#include "base/hash.h"
#include "os/out.h"

#include <errno.h>
#include <stdio.h>

// The layout is in Linux's tools/perf/Documentation/jitdump-specification.txt.
enum {
	HEADER_BYTES = 40,
	HEADER_TIME_AT = 24,
	RECORD_HEADER_BYTES = 16,
	RECORD_TIME_AT = 8,
	RECORD_BYTES_MAX = 64 << 20,
	RECORD_CODE_LOAD = 0,
	ATTEMPTS = 3,
};

// Of the jitdump and the perf map. TMPDIR does not move it.
static const char *map_folder(const struct ipc_client *client)
{
	const char *folder = ipc_client_knob(client, "PerfMapJitDumpPath");
	return folder ? folder : "/tmp";
}

static struct path_buffer jitdump_path(const struct ipc_client *client)
{
	return path_printf("%s/jit-%d.dump", map_folder(client), client->process.inner_pid);
}

bool snapshot_would_disturb(const struct ipc_client *client)
{
	const char *enabled = ipc_client_knob(client, "PerfMapEnabled");
	SCOPED(text_deinit) struct text open_files = {0};
	if ((enabled && strtoul(enabled, NULL, 16)) ||
	    !proc_list_descriptors(&client->process, &open_files))
		return true;
	// Another tool may have turned them on. A jitdump that is "(deleted)" is an earlier
	// snapshot: .NET 8 never closes one.
	char map[32], jitdump[32];
	snprintf(map, sizeof(map), "perf-%d.map", client->process.inner_pid);
	snprintf(jitdump, sizeof(jitdump), "jit-%d.dump", client->process.inner_pid);
	for (struct cursor c = cursor_over(open_files.bytes, open_files.size, 0);
	     cursor_left(&c);) {
		const char *name = path_base(cursor_string(&c));
		if (starts_with(name, map) || same_text(name, jitdump))
			return true;
	}
	return false;
}

static struct clrtrace_error *append(struct file *merged, const void *bytes, size_t size)
{
	return write_all(merged->fd, bytes, size)
		       ? NULL
		       : error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write %s", merged->name);
}

static struct clrtrace_error *add_record(struct code_snapshots *snapshots, uint8_t *record,
					 size_t size)
{
	struct cursor c = cursor_over(record, size, 0);
	uint32_t type = cursor_u32(&c);
	cursor_skip(&c, 4 + 8 + 4 + 4 + 8); // size, time, pid, tid, and the address a first time
	uint64_t key[3] = {0};
	key[0] = cursor_u64(&c);
	key[1] = cursor_u64(&c);
	cursor_skip(&c, sizeof(uint64_t));
	const char *name = cursor_string(&c);
	key[2] = hash_bytes(name, strlen(name));
	uint64_t hash = hash_bytes(key, sizeof(key));
	if (type != RECORD_CODE_LOAD || cursor_failed(&c) ||
	    idmap_get(&snapshots->seen, hash) != ID_NONE)
		return NULL;
	TRY(idmap_put(&snapshots->seen, hash, 0));
	memset(record + RECORD_TIME_AT, 0, sizeof(uint64_t));
	return append(snapshots->merged, record, size);
}

static struct clrtrace_error *broken(const char *path, uint64_t offset)
{
	return error_as_cut(error_at(CLRTRACE_ERROR_INPUT, path, offset, "the jitdump breaks off"));
}

static struct clrtrace_error *record_size(const struct file *file, const char *path,
					  uint64_t offset, size_t *size)
{
	uint8_t header[RECORD_HEADER_BYTES];
	if (file->size - offset < sizeof(header))
		return broken(path, offset);
	TRY(file_read(file, offset, header, sizeof(header)));
	struct cursor c = cursor_over(header, sizeof(header), offset);
	cursor_skip(&c, sizeof(uint32_t));
	*size = cursor_u32(&c);
	return *size < sizeof(header) || *size > MIN(RECORD_BYTES_MAX, file->size - offset)
		       ? broken(path, offset)
		       : NULL;
}

// A part of a list would pass for the whole, so a broken one adds nothing.
static struct clrtrace_error *merge(struct code_snapshots *snapshots, const struct file *file,
				    const char *path, const char *folder)
{
	uint8_t header[HEADER_BYTES];
	if (file->size <= sizeof(header))
		return broken(path, file->size);
	TRY(file_read(file, 0, header, sizeof(header)));
	if (memcmp(header, "DTiJ", 4) != 0)
		return error_new(CLRTRACE_ERROR_INPUT, "%s is no jitdump", path);
	size_t size = 0;
	for (uint64_t offset = sizeof(header); offset < file->size; offset += size)
		TRY(record_size(file, path, offset, &size));

	if (!snapshots->merged) {
		TRY(file_create(path_printf("%s/%s", folder, path_base(path)).text,
				&snapshots->merged));
		memset(header + HEADER_TIME_AT, 0, sizeof(uint64_t));
		TRY(append(snapshots->merged, header, sizeof(header)));
	}
	for (uint64_t offset = sizeof(header); offset < file->size; offset += size) {
		TRY(record_size(file, path, offset, &size));
		AUTO(free) uint8_t *record = NULL;
		TRY(file_load(file, offset, size, &record));
		TRY(add_record(snapshots, record, size));
	}
	return NULL;
}

struct clrtrace_error *snapshot_copy_own(struct code_snapshots *snapshots,
					 const struct ipc_client *client, const char *folder)
{
	struct path_buffer path = jitdump_path(client);
	AUTO(file_close) struct file *file = NULL;
	TRY(proc_open_file(&client->process, path.text, &file));
	return merge(snapshots, file, path.text, folder);
}

struct clrtrace_error *snapshot_copy_own_map(const struct ipc_client *client, const char *folder)
{
	struct path_buffer path =
		path_printf("%s/perf-%d.map", map_folder(client), client->process.inner_pid);
	AUTO(file_close) struct file *file = NULL;
	TRY(proc_open_file(&client->process, path.text, &file));
	return out_copy_file(file, path_printf("%s/%s", folder, path_base(path.text)).text);
}

static struct clrtrace_error *take_once(struct code_snapshots *snapshots,
					const struct ipc_client *client, const char *folder)
{
	// The runtime would overwrite a file, and write through a link.
	struct path_buffer path = jitdump_path(client);
	if (proc_has_path(&client->process, path.text))
		return error_new(CLRTRACE_ERROR_INPUT, "%s is in the way", path.text);
	// Even a request that seems to have failed may have taken effect.
	struct clrtrace_error *error = ipc_enable_jitdump(client);
	error_keep(&error, ipc_disable_perf_map(client));
	if (!proc_has_path(&client->process, path.text))
		return error ? error
			     : error_new(CLRTRACE_ERROR_INPUT, "the runtime cannot write %s",
					 path.text);
	if (!error)
		error = snapshot_copy_own(snapshots, client, folder);
	if (!proc_remove_file(&client->process, path.text))
		error_keep(&error,
			   error_errno(CLRTRACE_ERROR_INPUT, "cannot remove %s", path.text));
	return error;
}

struct clrtrace_error *snapshot_take(struct code_snapshots *snapshots,
				     const struct ipc_client *client, const char *folder)
{
	// It breaks off if the process happens to make stubs meanwhile.
	for (int attempt = 1;; attempt++) {
		struct clrtrace_error *error = take_once(snapshots, client, folder);
		if (!error || !error->cut || attempt == ATTEMPTS)
			return error;
		clrtrace_error_free(error);
	}
}

void code_snapshots_deinit(struct code_snapshots *snapshots)
{
	file_close(TAKE(snapshots->merged));
	idmap_deinit(&snapshots->seen);
}
