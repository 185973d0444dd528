// Usage: describe man|bash|zsh|findings FILE
#include "packaging/describe.h"

#include <stdio.h>

static struct clrtrace_error *describe(const char *what, const char *path)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	if (same_text(what, "man"))
		write_manual(out);
	else if (same_text(what, "bash"))
		write_bash_completion(out);
	else if (same_text(what, "zsh"))
		write_zsh_completion(out);
	else if (same_text(what, "findings"))
		write_findings_page(out);
	else
		return error_new(CLRTRACE_ERROR_USAGE, "%s is not man, bash, zsh or findings",
				 what);
	return out_commit(out);
}

int main(int count, char **words)
{
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		count == 3 ? describe(words[1], words[2])
			   : error_new(CLRTRACE_ERROR_USAGE,
				       "usage: describe man|bash|zsh|findings FILE");
	if (error)
		fprintf(stderr, "%s\n", error->message);
	return error != NULL;
}
