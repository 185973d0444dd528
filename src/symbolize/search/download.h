// HTTP and HTTPS through libcurl, which is loaded when the first downloader is made.
#pragma once

#include "os/file.h"

struct downloader;

// The error is CLRTRACE_ERROR_UNSUPPORTED if libcurl cannot be loaded.
MUST_USE struct clrtrace_error *downloader_create(struct downloader **downloader);
void downloader_destroy(struct downloader *downloader);

enum download_outcome {
	DOWNLOAD_DONE,
	DOWNLOAD_NOT_FOUND,
	DOWNLOAD_FAILED,      // another file may still work
	DOWNLOAD_UNREACHABLE, // no other will
};

struct download {
	enum download_outcome outcome;
	char reason[128]; // with the last two
};

// Appends the body to `file`, a temporary one. Only a failure of this machine is an error.
MUST_USE struct clrtrace_error *download(struct downloader *downloader, const char *url,
					 struct file *file, struct download *result);
