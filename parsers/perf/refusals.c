// No side file is left out in silence. Findings wait until the end, as one file can be both given
// and found, and one process may use what another has refused.
#include "base/brief.h"
#include "base/hash.h"
#include "os/path.h"
#include "parsers/perf/session.h"

// A file on disk can have several names.
static uint64_t file_key(const struct code_list *list)
{
	struct path_status status = path_status(list->name);
	const uint64_t parts[] = {status.device, status.kind ? status.inode : pool_id(list->name)};
	return hash_bytes(parts, sizeof(parts));
}

static const char *cause_of(const struct code_list *list)
{
	switch (list->refusal) {
	case REFUSAL_UNREADABLE:
		return list->loss.cause;
	case REFUSAL_EMPTY:
		return list->loss.count ? "none of it could be read" : "it lists no code";
	case REFUSAL_NO_PID:
		return "its name does not say which process wrote it";
	default:
		return "no sampled process had code at its addresses, or several had";
	}
}

struct clrtrace_error *refusals_raise(struct perf_session *session)
{
	SCOPED(idmap_deinit) struct idmap settled = {0};
	vec_each(list, &session->code_lists) {
		if (list->used)
			TRY(idmap_put(&settled, file_key(list), 0));
	}
	size_t not_sampled = 0;
	const char *example = NULL;
	vec_each(list, &session->code_lists) {
		uint64_t key = list->refusal ? file_key(list) : 0;
		if (!list->refusal || idmap_get(&settled, key) != ID_NONE)
			continue;
		TRY(idmap_put(&settled, key, 0));
		if (list->refusal == REFUSAL_NOT_SAMPLED)
			example = not_sampled++ ? example : list->name;
		else if (list->refusal == REFUSAL_BROKE_OFF)
			facts_raise(session->facts, FINDING(JITDUMP_BROKE_OFF, list->name));
		else if (list->kind == CODE_IMAGE_MAP)
			facts_raise(session->facts,
				    FINDING(IMAGE_MAP_IGNORED, list->name, cause_of(list)));
		else
			facts_raise(session->facts,
				    FINDING(SIDE_FILE_IGNORED, list->name, cause_of(list)));
	}
	if (not_sampled)
		facts_raise(session->facts,
			    FINDING(SIDE_FILES_NOT_SAMPLED, counted(not_sampled, "side file").text,
				    example));
	return facts_check(session->facts);
}
