#include "symbolize/search/download.h"

#include "base/limits.h"
#include "os/system.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <stdio.h>

enum {
	CONNECT_SECONDS = 15,
	STALL_SECONDS = 30,
	STALL_BYTES_PER_SECOND = 1024,
	REDIRECTS_MAX = 5,

	HTTP_OK = 200,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403, // what a bucket that may not be listed says of a file that it lacks
	HTTP_NOT_FOUND = 404,
	HTTP_GONE = 410,
};

struct downloader {
	CURL *handle;
	__typeof__(curl_easy_init) *init;
	__typeof__(curl_easy_cleanup) *cleanup;
	__typeof__(curl_easy_setopt) *set;
	__typeof__(curl_easy_getinfo) *get;
	__typeof__(curl_easy_perform) *perform;
	__typeof__(curl_easy_strerror) *describe;

	// The download under way.
	struct file *file;
	struct clrtrace_error *error;
	bool too_large;
};

// The library stays loaded, as it and its TLS library leave handlers behind.
static bool load(struct downloader *curl)
{
	const struct library_function functions[] = {
		{"curl_easy_init", &curl->init},
		{"curl_easy_cleanup", &curl->cleanup},
		{"curl_easy_setopt", &curl->set},
		{"curl_easy_getinfo", &curl->get},
		{"curl_easy_perform", &curl->perform},
		{"curl_easy_strerror", &curl->describe},
		{0},
	};
	return !library_load("libcurl.so.4", functions, NULL) ||
	       !library_load("libcurl-gnutls.so.4", functions, NULL);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's.
static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
	struct downloader *curl = context;
	size *= count;
	curl->too_large = (curl->file->size + size) >> 20 >= LIMIT_DOWNLOAD_MIB;
	if (curl->too_large || error_keep(&curl->error, file_append(curl->file, bytes, size)))
		return 0;
	return size;
}

static int should_stop(void *context, curl_off_t total, curl_off_t done, curl_off_t upload_total,
		       curl_off_t uploaded)
{
	(void)total, (void)done, (void)upload_total, (void)uploaded;
	struct downloader *curl = context;
	return error_keep(&curl->error, interrupt_check());
}

// A redirect must not lead to a local file, or to another kind of service.
static bool allow_only_http(struct downloader *curl)
{
#if CURL_AT_LEAST_VERSION(7, 85, 0)
	return curl->set(curl->handle, CURLOPT_PROTOCOLS_STR, "http,https") == CURLE_OK;
#else
	return curl->set(curl->handle, CURLOPT_PROTOCOLS,
			 (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)) == CURLE_OK;
#endif
}

static struct clrtrace_error *configure(struct downloader *curl)
{
	static const struct {
		CURLoption option;
		long value;
	} numbers[] = {
		{CURLOPT_NOSIGNAL, 1},
		{CURLOPT_NOPROGRESS, 0},
		{CURLOPT_FOLLOWLOCATION, 1},
		{CURLOPT_MAXREDIRS, REDIRECTS_MAX},
		{CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS},
		{CURLOPT_LOW_SPEED_TIME, STALL_SECONDS},
		{CURLOPT_LOW_SPEED_LIMIT, STALL_BYTES_PER_SECOND},
	};
	CURL *handle = curl->handle;
	bool good = allow_only_http(curl) &&
		    !curl->set(handle, CURLOPT_USERAGENT, "clrtrace/" CLRTRACE_VERSION) &&
		    !curl->set(handle, CURLOPT_WRITEFUNCTION, receive) &&
		    !curl->set(handle, CURLOPT_WRITEDATA, curl) &&
		    !curl->set(handle, CURLOPT_XFERINFOFUNCTION, should_stop) &&
		    !curl->set(handle, CURLOPT_XFERINFODATA, curl);
	for (size_t i = 0; good && i < COUNT_OF(numbers); i++)
		good = !curl->set(handle, numbers[i].option, numbers[i].value);
	return good ? NULL
		    : error_new(CLRTRACE_ERROR_UNSUPPORTED,
				"libcurl is older than the one that clrtrace was built with");
}

void downloader_destroy(struct downloader *downloader)
{
	if (downloader && downloader->handle)
		downloader->cleanup(downloader->handle);
	free(downloader);
}

DEFINE_AUTO(downloader_destroy, struct downloader)

struct clrtrace_error *downloader_create(struct downloader **downloader)
{
	AUTO(downloader_destroy) struct downloader *curl = calloc(1, sizeof(*curl));
	TRY_ALLOC(curl);
	if (!load(curl))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "libcurl.so.4 cannot be loaded");
	curl->handle = curl->init();
	TRY_ALLOC(curl->handle);
	TRY(configure(curl));
	*downloader = TAKE(curl);
	return NULL;
}

static void judge(const struct downloader *curl, CURLcode code, struct download *result)
{
	long status = 0;
	curl->get(curl->handle, CURLINFO_RESPONSE_CODE, &status);
	result->outcome = DOWNLOAD_FAILED;
	if (curl->too_large) {
		snprintf(result->reason, sizeof(result->reason),
			 "the file is past the limit of %d MiB", LIMIT_DOWNLOAD_MIB);
	} else if (code != CURLE_OK) {
		snprintf(result->reason, sizeof(result->reason), "%s", curl->describe(code));
		if (status == 0 || code == CURLE_OPERATION_TIMEDOUT)
			result->outcome = DOWNLOAD_UNREACHABLE;
	} else if (status == HTTP_OK) {
		result->outcome = DOWNLOAD_DONE;
	} else if (status == HTTP_NOT_FOUND || status == HTTP_FORBIDDEN || status == HTTP_GONE) {
		result->outcome = DOWNLOAD_NOT_FOUND;
	} else {
		snprintf(result->reason, sizeof(result->reason), "HTTP status %ld", status);
		if (status == HTTP_UNAUTHORIZED)
			result->outcome = DOWNLOAD_UNREACHABLE;
	}
}

struct clrtrace_error *download(struct downloader *downloader, const char *url, struct file *file,
				struct download *result)
{
	downloader->file = file;
	downloader->too_large = false;
	CURLcode code = downloader->set(downloader->handle, CURLOPT_URL, url);
	if (code == CURLE_OK)
		code = downloader->perform(downloader->handle);
	judge(downloader, code, result);
	return TAKE(downloader->error);
}
