// Walks a file, or a folder and all below it, in the order of names. Links are followed only at the
// root. The C library's fts crashes when an allocation fails.
#pragma once

#include "base/error.h"

#include <sys/stat.h>

struct tree_entry {
	const char *path, *name; // they die with the visit
	unsigned depth;		 // 0 for the root
	struct stat status;	 // all zero if it cannot be looked at
	int problem;		 // the errno of that, or of a folder that cannot be listed; else 0
	bool skip;		 // a visitor sets it to pass over a folder's content
};

// Sees a folder before its content, and once more if that cannot be listed.
typedef struct clrtrace_error *tree_visitor(void *context, struct tree_entry *entry);

// Fails only as a visitor does, or with a fatal error.
MUST_USE struct clrtrace_error *tree_walk(const char *root, tree_visitor *visit, void *context);
