#include "commands/record/manifest.h"

#include "parsers/record/manifest.h"
#include "render/json.h"

#include <stdio.h>
#include <sys/wait.h>

struct clrtrace_error *record_write_manifest(const struct record_manifest *manifest,
					     const struct record_folder *folder)
{
	char path[sizeof(folder->path) + sizeof(RECORD_MANIFEST_NAME)];
	snprintf(path, sizeof(path), "%s/" RECORD_MANIFEST_NAME, folder->path);
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));

	struct json json = {.out = out, .line_depth = 1};
	json_begin_object(&json, NULL);
	json_text(&json, "schema", RECORD_SCHEMA);
	json_text(&json, "clrtrace", CLRTRACE_VERSION);
	json_begin_list(&json, "command");
	for (const char *const *word = manifest->command; *word; word++)
		json_text(&json, NULL, *word);
	json_end_list(&json);
	json_text(&json, "sampler",
		  sampler_name(manifest->perf_samples ? SAMPLER_PERF : SAMPLER_EVENTPIPE));
	json_text(&json, RECORD_KEY_PERF_FAILURE, manifest->perf_failure);
	bool ended = manifest->wait_status;
	int status = ended ? *manifest->wait_status : 0;
	json_uint_if(&json, "exit_status", ended && WIFEXITED(status),
		     (uint64_t)WEXITSTATUS(status));
	json_uint_if(&json, "signal", ended && WIFSIGNALED(status), (uint64_t)WTERMSIG(status));
	json_end_object(&json);
	return out_commit(out);
}
