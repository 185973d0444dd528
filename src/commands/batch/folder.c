#include "commands/batch/folder.h"

#include "base/hash.h"
#include "commands/batch/output.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHARD_PREFIX "shard-"

enum {
	LABEL_BYTES = 100
};

static const char *const subfolders[] = {".", "reports", "diffs", BATCH_STATE};

// The label is for people, and safe in a shell, a link and any file system. The hash tells apart.
static struct batch_file name_file(const char *subfolder, const char *label, uint64_t hash)
{
	char safe[LABEL_BYTES + 1];
	size_t size = 0;
	for (; label[size] && size < LABEL_BYTES; size++) {
		bool plain = isascii(label[size]) &&
			     (isalnum(label[size]) || (size && strchr(".-", label[size])));
		safe[size] = (char)(plain ? label[size] : '_');
	}
	safe[size] = 0;
	struct batch_file file;
	snprintf(file.text, sizeof(file.text), "%s/%s-%016" PRIx64 ".json", subfolder, safe, hash);
	return file;
}

struct batch_file batch_report_file(const char *trace_path, const char *side)
{
	uint64_t seed = side ? hash_bytes(side, strlen(side)) : 0;
	return name_file("reports", path_base(trace_path),
			 hash_bytes_wide(trace_path, strlen(trace_path), seed).low);
}

struct batch_file batch_diff_file(const char *pair_name)
{
	return name_file("diffs", pair_name, hash_bytes(pair_name, strlen(pair_name)));
}

struct batch_file batch_memo_file(const char *output)
{
	struct batch_file memo;
	snprintf(memo.text, sizeof(memo.text), "%s/%.*s.memo", BATCH_STATE, LABEL_BYTES + 24,
		 path_base(output));
	return memo;
}

struct batch_path batch_path_in(const char *folder, const char *relative)
{
	struct batch_path path;
	// An empty path names no file, where a cut one might name another.
	if ((size_t)snprintf(path.text, sizeof(path.text), "%s/%s", folder, relative) >=
	    sizeof(path.text))
		path.text[0] = 0;
	return path;
}

struct clrtrace_error *batch_folder_create(const char *folder)
{
	for (size_t i = 1; i < COUNT_OF(subfolders); i++) {
		struct batch_path path = batch_path_in(folder, subfolders[i]);
		for (char *slash = path.text; *slash && (slash = strchr(slash + 1, '/'));) {
			*slash = 0;
			mkdir(path.text, 0777);
			*slash = '/';
		}
		if ((mkdir(path.text, 0777) != 0 && errno != EEXIST) || access(path.text, W_OK))
			return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write in the folder %s",
					   folder);
	}
	return NULL;
}

static struct clrtrace_error *write_file(const char *folder, const char *name,
					 void (*write)(struct out *, const struct batch_summary *),
					 const struct batch_summary *summary)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(batch_path_in(folder, name).text, &out));
	write(out, summary);
	return out_commit(out);
}

// out_commit() names a file so for an instant before it renames it.
static bool is_abandoned(const char *name)
{
	static const char prefix[] = ".clrtrace-";
	if (!starts_with(name, prefix) || !ends_with_nocase(name, ".tmp"))
		return false;
	long pid = strtol(name + strlen(prefix), NULL, 10);
	return pid > 0 && pid <= INT32_MAX && kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}

bool batch_is_report_file(const char *relative)
{
	const char *name = path_base(relative);
	return starts_with(relative, "reports/") && name == relative + strlen("reports/") &&
	       name[0] != '.' && ends_with_nocase(name, ".json");
}

static void close_listing(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

void batch_folder_tidy(const char *folder)
{
	if (access(batch_path_in(folder, BATCH_STATE).text, F_OK) != 0)
		return;
	for (size_t i = 0; i < COUNT_OF(subfolders); i++) {
		SCOPED(close_listing)
		DIR *listing = opendir(batch_path_in(folder, subfolders[i]).text);
		for (const struct dirent *entry; listing && (entry = readdir(listing));)
			if (is_abandoned(entry->d_name))
				unlinkat(dirfd(listing), entry->d_name, 0);
	}
	rmdir(batch_path_in(folder, "diffs").text);
}

static struct batch_file shard_file(const struct batch_summary *summary)
{
	struct batch_file file;
	snprintf(file.text, sizeof(file.text),
		 BATCH_STATE "/" SHARD_PREFIX "%" PRIu32 "-of-%" PRIu32 ".json", summary->shard,
		 summary->shard_count);
	return file;
}

struct clrtrace_error *batch_folder_begin_shard(const char *folder,
						const struct batch_summary *summary)
{
	struct batch_path path = batch_path_in(folder, shard_file(summary).text);
	int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
		      0666);
	if (fd < 0)
		return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write %s", path.text);
	close(fd);
	return NULL;
}

static struct clrtrace_error *add_path(batch_path_list *paths, struct arena *arena,
				       const char *folder, const char *name)
{
	const char *path = arena_printf(arena, "%s/%s", folder, name);
	TRY_ALLOC(path);
	return vec_push(paths, path);
}

static struct clrtrace_error *list_shards(const char *folder, struct arena *arena,
					  batch_path_list *paths)
{
	struct batch_path state = batch_path_in(folder, BATCH_STATE);
	SCOPED(close_listing) DIR *listing = opendir(state.text);
	if (!listing && errno != ENOENT)
		return error_errno(CLRTRACE_ERROR_INPUT, "cannot list %s", state.text);
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (starts_with(entry->d_name, SHARD_PREFIX) &&
		    ends_with_nocase(entry->d_name, ".json"))
			TRY(add_path(paths, arena, state.text, entry->d_name));
	return NULL;
}

// They would spoil a merge.
static struct clrtrace_error *remove_other_splits(const char *folder,
						  const struct batch_summary *summary)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	AUTO_VEC batch_path_list shards = {0};
	TRY(list_shards(folder, &arena, &shards));
	struct batch_file own = shard_file(summary);
	vec_each(path, &shards)
		if (!ends_with_nocase(*path, strrchr(own.text, '-')))
			unlink(*path);
	return NULL;
}

struct clrtrace_error *batch_folder_finish(const char *folder, const struct batch_summary *summary,
					   bool merged)
{
	if (!merged)
		TRY(remove_other_splits(folder, summary));
	if (summary->shard_count)
		TRY(write_file(folder, shard_file(summary).text, write_batch_json, summary));
	TRY(write_file(folder, "summary.md", write_batch_markdown, summary));
	TRY(write_file(folder, "summary.html", write_batch_html, summary));
	return write_file(folder, BATCH_SUMMARY, write_batch_json, summary);
}

struct clrtrace_error *batch_folder_summaries(const char *folder, struct arena *arena,
					      batch_path_list *paths)
{
	size_t before = paths->count;
	TRY(list_shards(folder, arena, paths));
	return paths->count > before ? NULL : add_path(paths, arena, folder, BATCH_SUMMARY);
}
