#include "commands/batch/folder.h"

#include "base/hash.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#define SHARD_PREFIX "shard-"

enum {
	LABEL_BYTES = 100,
	HASH_DIGITS = 16
};

static const char *const subfolders[] = {".", "reports", "diffs", BATCH_STATE};

// The label is for people, and safe in a shell, a link and any file system. The hash makes
// the name unique.
static struct batch_file name_file(const char *subfolder, const char *label, uint64_t hash,
				   const char *extension)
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
	snprintf(file.text, sizeof(file.text), "%s/%s-%016" PRIx64 ".%s", subfolder, safe, hash,
		 extension);
	return file;
}

struct batch_file batch_report_file(const char *trace_path, const char *side)
{
	uint64_t seed = side ? hash_bytes(side, strlen(side)) : 0;
	return name_file("reports", path_base(trace_path),
			 hash_bytes_wide(trace_path, strlen(trace_path), seed).low, "json");
}

struct batch_file batch_diff_file(const char *pair_name)
{
	return name_file("diffs", pair_name, hash_bytes(pair_name, strlen(pair_name)), "json");
}

struct batch_file batch_listing_file(const char *pair_name)
{
	return name_file(BATCH_LISTINGS, pair_name, hash_bytes(pair_name, strlen(pair_name)), "md");
}

struct batch_file batch_page_file(const char *report_or_diff)
{
	const char *name = path_base(report_or_diff);
	struct batch_file file;
	snprintf(file.text, sizeof(file.text), BATCH_PAGES "/%.*s.html",
		 (int)MIN(strlen(name) - strlen(".json"), LABEL_BYTES + 1 + HASH_DIGITS), name);
	return file;
}

struct path_buffer batch_memo_path(const char *folder, const char *output)
{
	return path_printf("%s/" BATCH_STATE "/%.*s.memo", folder, LABEL_BYTES + 24,
			   path_base(output));
}

struct path_buffer batch_path_in(const char *folder, const char *relative)
{
	return path_printf("%s/%s", folder, relative);
}

struct clrtrace_error *batch_folder_add(const char *folder, const char *subfolder)
{
	return folder_create(batch_path_in(folder, subfolder))
		       ? NULL
		       : error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write in the folder %s",
				     folder);
}

struct clrtrace_error *batch_folder_create(const char *folder)
{
	for (size_t i = 1; i < COUNT_OF(subfolders); i++)
		TRY(batch_folder_add(folder, subfolders[i]));
	return NULL;
}

bool batch_is_own_name(const char *name, const char *extension)
{
	const char *hash = strrchr(name, '-');
	return hash && strspn(hash + 1, "0123456789abcdef") == HASH_DIGITS &&
	       same_text(hash + 1 + HASH_DIGITS, extension);
}

bool batch_is_report_file(const char *relative)
{
	const char *name = path_base(relative);
	return starts_with(relative, "reports/") && name == relative + strlen("reports/") &&
	       name[0] != '.' && ends_with_nocase(name, ".json");
}

void batch_folder_tidy(const char *folder)
{
	if (!path_exists(batch_path_in(folder, BATCH_STATE).text))
		return;
	for (size_t i = 0; i < COUNT_OF(subfolders); i++)
		out_remove_abandoned(batch_path_in(folder, subfolders[i]).text);
	out_remove_abandoned(batch_path_in(folder, BATCH_LISTINGS).text);
	out_remove_abandoned(batch_path_in(folder, BATCH_PAGES).text);
	remove(batch_path_in(folder, "diffs/").text); // the slash spares a link or a file
}

static struct path_buffer shard_path(const char *folder, const struct batch_summary *summary)
{
	return path_printf("%s/" BATCH_STATE "/" SHARD_PREFIX "%" PRIu32 "-of-%" PRIu32 ".json",
			   folder, summary->shard, summary->shard_count);
}

struct clrtrace_error *batch_folder_begin_shard(const char *folder,
						const struct batch_summary *summary)
{
	struct path_buffer path = shard_path(folder, summary);
	return path_truncate(path.text)
		       ? NULL
		       : error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write %s", path.text);
}

struct clrtrace_error *batch_folder_shards(const char *folder, struct arena *arena,
					   folder_entry_list *shards)
{
	struct path_buffer state = batch_path_in(folder, BATCH_STATE);
	if (!path_is_readable(state.text) && errno != ENOENT)
		return error_errno(CLRTRACE_ERROR_INPUT, "cannot list %s", state.text);
	TRY(folder_list(state.text, SIZE_MAX, arena, shards));
	size_t kept = 0;
	vec_each(entry, shards)
		if (starts_with(entry->name, SHARD_PREFIX) &&
		    ends_with_nocase(entry->name, ".json"))
			shards->items[kept++] = *entry;
	shards->count = kept;
	return NULL;
}

// They would spoil a merge.
static struct clrtrace_error *remove_other_splits(const char *folder,
						  const struct batch_summary *summary)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	AUTO_VEC folder_entry_list shards = {0};
	TRY(batch_folder_shards(folder, &arena, &shards));
	struct path_buffer own = shard_path(".", summary);
	vec_each(shard, &shards)
		if (!ends_with_nocase(shard->name, strrchr(own.text, '-')))
			remove(shard->path);
	return NULL;
}

struct clrtrace_error *batch_folder_finish(const char *folder, const struct batch_summary *summary,
					   bool merged)
{
	if (!merged)
		TRY(remove_other_splits(folder, summary));
	if (summary->shard_count)
		TRY(batch_summary_write(summary, FORMAT_JSON, shard_path(folder, summary).text));
	TRY(batch_summary_write(summary, FORMAT_MARKDOWN,
				batch_path_in(folder, "summary.md").text));
	TRY(batch_summary_write(summary, FORMAT_HTML, batch_path_in(folder, "summary.html").text));
	return batch_summary_write(summary, FORMAT_JSON, batch_path_in(folder, BATCH_SUMMARY).text);
}
