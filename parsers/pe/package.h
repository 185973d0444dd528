// A NuGet package, or any other zip file, as a store of images.
#pragma once

#include "os/file.h"

MUST_USE struct clrtrace_error *package_detect(const struct file *file, bool *is_package);

// Gives the path of each file in it, lent for the call.
MUST_USE struct clrtrace_error *
package_list(const struct file *file,
	     struct clrtrace_error *(*visit)(void *context, const char *path), void *context);

// Unpacks one member to a temporary file named "PACKAGE:PATH".
MUST_USE struct clrtrace_error *package_open_member(const struct file *file, const char *path,
						    struct file **opened);
