#include "symbolize/search/symbol_server.h"

#include "base/hash.h"
#include "os/out.h"
#include "os/path.h"
#include "symbolize/search/download.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

enum {
	BUILD_ID_MAX = 64,
	BUILD_ID_PADDED = 20,
	ID_BYTES = 2 * BUILD_ID_MAX + 32,
	FAILURES_REPORTED = 5,
};

struct symbol_server {
	struct trace *trace;
	const char *url;
	struct text cache; // empty if there is no folder for one
	struct downloader *downloader;
	struct idmap asked; // by the hash of a key; many processes may want one file
	unsigned failures;
	bool given_up;
};

// A file is at NAME/ID/NAME, or at NAME/ID/FILE.
struct symbol_key {
	char name[NAME_MAX + 1];
	char id[ID_BYTES];
	char file[sizeof("debuginfo")];
};

struct symbol_request {
	// The spelling of the Simple Symbol Query Protocol, and that of SymStore, which a plain web
	// server that minds letter case needs. For an ELF file the second is debuginfod's key.
	struct symbol_key standard, stored;
	const char *subject; // what a failure names; NULL for the key's own name
	finder_visitor *visit;
	void *context;
};

static void add_cache_folder(struct text *path)
{
	const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	if (caches && caches[0] == '/')
		text_printf(path, "%s/clrtrace/symbols", caches);
	else if (home && home[0] == '/')
		text_printf(path, "%s/.cache/clrtrace/symbols", home);
}

// Without a host of its own, the address would take the name of a file from the trace for one.
static bool is_web_address(const char *url)
{
	bool http = strncasecmp(url, "http://", strlen("http://")) == 0 ||
		    strncasecmp(url, "https://", strlen("https://")) == 0;
	return http && strcspn(strstr(url, "//") + 2, "/?#") > 0;
}

struct clrtrace_error *symbol_server_create(struct symbolizer *symbolizer,
					    struct symbol_server **server)
{
	const char *url = symbolizer->options->symbol_server;
	*server = NULL;
	if (!url || symbolizer->options->no_images)
		return NULL;
	if (!is_web_address(url))
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"--symbol-server needs an http:// or https:// address with a host. "
			"For a symbol store on disk, use --images");
	AUTO(symbol_server_destroy) struct symbol_server *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	made->trace = symbolizer->trace;
	made->url = url;
	vec_each(finding, &made->trace->findings) // of an earlier resolver
		made->given_up |= finding->id == FINDING_SERVER_UNREACHABLE;
	add_cache_folder(&made->cache);
	TRY(text_check(&made->cache));
	*server = TAKE(made);
	return NULL;
}

void symbol_server_destroy(struct symbol_server *server)
{
	if (!server)
		return;
	downloader_destroy(server->downloader);
	idmap_deinit(&server->asked);
	text_deinit(&server->cache);
	free(server);
}

// The server's address stays out of findings, as it may hold a password.
static struct clrtrace_error *give_up(struct symbol_server *server, const char *reason)
{
	server->given_up = true;
	return trace_raise(server->trace, PID_UNKNOWN, FINDING(SERVER_UNREACHABLE, reason));
}

static struct clrtrace_error *raise_fetch_failure(struct symbol_server *server,
						  const struct symbol_request *request,
						  const struct symbol_key *key, const char *reason)
{
	if (++server->failures > FAILURES_REPORTED)
		return NULL;
	return trace_raise(server->trace, PID_UNKNOWN,
			   FINDING(DOWNLOAD_FAILED, request->subject ? request->subject : key->name,
				   key->id, reason));
}

// `*file` is NULL afterwards if the visitor took it.
static struct clrtrace_error *offer(const struct symbol_request *request, struct file **file)
{
	struct clrtrace_error *error = request->visit(request->context, file);
	if (error_is_fatal(error))
		return error;
	clrtrace_error_free(error);
	return NULL;
}

static struct clrtrace_error *offer_cached(const struct symbol_request *request, const char *path,
					   bool *taken)
{
	AUTO(file_close) struct file *file = NULL;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = file_open(path, &file);
	if (error)
		return error_is_fatal(error) ? TAKE(error) : NULL;
	TRY(offer(request, &file));
	*taken = !file;
	return NULL;
}

static struct clrtrace_error *offer_fresh(struct symbol_server *server,
					  const struct symbol_request *request,
					  const struct file *fresh)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_slice(fresh, 0, fresh->size, fresh->name, &file));
	TRY(offer(request, &file));
	if (file)
		return raise_fetch_failure(server, request, &request->standard,
					   "the server sent another file, or a damaged one");
	if (server->cache.size == 0)
		return NULL;
	// A folder that cannot be made shows when the file is written.
	folder_create(
		path_printf("%.*s", (int)(path_base(fresh->name) - fresh->name), fresh->name));
	AUTO(clrtrace_error_free) struct clrtrace_error *error = out_copy_file(fresh, fresh->name);
	if (!error || error->code != CLRTRACE_ERROR_OUTPUT)
		return TAKE(error);
	text_cut(&server->cache, 0);
	return trace_raise(server->trace, PID_UNKNOWN, FINDING(DOWNLOAD_NOT_KEPT, error->message));
}

static void add_escaped(struct text *url, const char *name)
{
	for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
		if (*at < 0x80 && (isalnum(*at) || strchr("-._~", *at)))
			text_add_char(url, (char)*at);
		else
			text_printf(url, "%%%02X", *at);
	}
}

// A query, such as an access token, stays at the end.
static void add_url(struct text *url, const char *server, const struct symbol_key *key)
{
	const char *query = strchrnul(server, '?');
	text_add_bytes(url, server, (size_t)(query - server));
	text_add(url, query[-1] == '/' ? "" : "/");
	add_escaped(url, key->name);
	text_printf(url, "/%s/", key->id);
	add_escaped(url, key->file[0] ? key->file : key->name);
	text_add(url, query);
}

// The file is known by `path` from the start, so that a report is the same once it is cached.
static struct clrtrace_error *fetch(struct symbol_server *server,
				    const struct symbol_request *request,
				    const struct symbol_key *key, const char *path, bool *not_found)
{
	SCOPED(text_deinit) struct text url = {0};
	add_url(&url, server->url, key);
	TRY(text_check(&url));
	AUTO(file_close) struct file *file = NULL;
	TRY(file_create_temporary(path, &file));
	struct download result;
	TRY(download(server->downloader, url.bytes, file, &result));
	*not_found = result.outcome == DOWNLOAD_NOT_FOUND;
	if (result.outcome == DOWNLOAD_UNREACHABLE)
		return give_up(server, result.reason);
	if (result.outcome == DOWNLOAD_FAILED)
		return raise_fetch_failure(server, request, key, result.reason);
	return *not_found ? NULL : offer_fresh(server, request, file);
}

static struct clrtrace_error *connect_once(struct symbol_server *server)
{
	if (server->downloader || server->given_up)
		return NULL;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = downloader_create(&server->downloader);
	return !error || error_is_fatal(error) ? TAKE(error) : give_up(server, error->message);
}

// The name comes from the trace, and becomes part of a path on this machine.
static bool set_names(struct symbol_request *request, const char *path)
{
	const char *name = path ? path_base(path) : "";
	size_t length = strlen(name);
	if (length == 0 || length > NAME_MAX || name[0] == '.')
		return false;
	for (size_t i = 0; i < length; i++) {
		if ((uint8_t)name[i] < ' ' || name[i] == 0x7f)
			return false;
		request->stored.name[i] = name[i];
		request->standard.name[i] = (char)tolower((uint8_t)name[i]);
	}
	return true;
}

static struct clrtrace_error *search(struct symbol_server *server,
				     const struct symbol_request *request)
{
	const struct symbol_key *key = &request->standard;
	SCOPED(text_deinit) struct text path = {0};
	text_printf(&path, "%s/%s/%s/%s", text_string(&server->cache), key->name, key->id,
		    key->name);
	TRY(text_check(&path));
	bool taken = false, not_found = false;
	if (server->cache.size)
		TRY(offer_cached(request, path.bytes, &taken));
	uint64_t hash = hash_bytes(key, sizeof(*key));
	if (taken || (server->cache.size && idmap_get(&server->asked, hash) != ID_NONE))
		return NULL;
	TRY(idmap_put(&server->asked, hash, 0));
	TRY(connect_once(server));
	if (server->given_up)
		return NULL;
	TRY(fetch(server, request, key, path.bytes, &not_found));
	if (not_found && memcmp(key, &request->stored, sizeof(*key)) != 0)
		TRY(fetch(server, request, &request->stored, path.bytes, &not_found));
	return NULL;
}

struct clrtrace_error *symbol_server_search_image(struct symbol_server *server, const char *path,
						  const struct file_identity *identity,
						  finder_visitor *visit, void *context)
{
	struct symbol_request request = {.visit = visit, .context = context};
	if (!server || !identity->pe_timestamp || !identity->pe_size || !set_names(&request, path))
		return NULL;
	snprintf(request.standard.id, ID_BYTES, "%08" PRIX32 "%" PRIx32, identity->pe_timestamp,
		 identity->pe_size);
	memcpy(request.stored.id, request.standard.id, ID_BYTES);
	return search(server, &request);
}

struct clrtrace_error *symbol_server_search_pdb(struct symbol_server *server,
						const struct pdb_identity *identity,
						finder_visitor *visit, void *context)
{
	struct symbol_request request = {.visit = visit, .context = context};
	if (!server || !guid_known(&identity->guid) || !set_names(&request, identity->path))
		return NULL;
	SCOPED(text_deinit) struct text id = {0};
	text_add_guid(&id, &identity->guid);
	text_printf(&id, "%" PRIx32, identity->age);
	TRY(text_check(&id));
	size_t length = 0;
	for (const char *digit = id.bytes; *digit; digit++) {
		if (*digit == '-')
			continue;
		request.standard.id[length] = *digit;
		request.stored.id[length++] = (char)toupper((uint8_t)*digit);
	}
	return search(server, &request);
}

static void add_hex(struct text *text, struct cursor bytes)
{
	while (cursor_left(&bytes))
		text_printf(text, "%02x", cursor_u8(&bytes));
}

void text_add_elf_debug_id(struct text *text, struct cursor build_id)
{
	text_add(text, "elf-buildid-sym-");
	add_hex(text, build_id);
	for (size_t size = cursor_left(&build_id); size < BUILD_ID_PADDED; size++)
		text_add(text, "00");
}

struct clrtrace_error *symbol_server_search_elf(struct symbol_server *server, const char *name,
						struct cursor build_id, finder_visitor *visit,
						void *context)
{
	if (!server || !cursor_left(&build_id) || cursor_left(&build_id) > BUILD_ID_MAX)
		return NULL;
	struct symbol_request request = {.standard = {.name = ELF_DEBUG_NAME},
					 .stored = {.name = "buildid", .file = "debuginfo"},
					 .subject = name,
					 .visit = visit,
					 .context = context};
	SCOPED(text_deinit) struct text id = {0};
	text_add_elf_debug_id(&id, build_id);
	snprintf(request.standard.id, ID_BYTES, "%s", text_string(&id));
	text_cut(&id, 0);
	add_hex(&id, build_id);
	snprintf(request.stored.id, ID_BYTES, "%s", text_string(&id));
	TRY(text_check(&id));
	return search(server, &request);
}
