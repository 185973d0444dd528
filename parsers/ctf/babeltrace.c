#include "parsers/ctf/babeltrace.h"

#include "os/system.h"

#define LIBRARY "libbabeltrace2.so.0"
#define CTF_PLUGIN "babeltrace2/plugins/babeltrace-plugin-ctf.so"

struct clrtrace_error *babeltrace_load(struct babeltrace *bt)
{
#define X(name) {"bt_" #name, &bt->name},
	const struct library_function functions[] = {BABELTRACE_FUNCTIONS(X){0}};
#undef X
	struct path_buffer folder;
	const char *failure = library_load(LIBRARY, functions, &folder);
	if (failure)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "%s", failure);
	bt->logging_set_global_level(BT_LOGGING_LEVEL_NONE);

	// Asking for a plugin by name would load every plugin, Python's too, from folders that the
	// environment picks. The one that is needed is installed beside the library.
	struct path_buffer plugin = path_printf("%s/" CTF_PLUGIN, folder.text);
	const bt_plugin_set *plugins = NULL;
	if (bt->plugin_find_all_from_file(plugin.text, BT_TRUE, &plugins) ==
	    BT_PLUGIN_FIND_ALL_FROM_FILE_STATUS_OK)
		bt->ctf_source = bt->plugin_borrow_source_component_class_by_name_const(
			bt->plugin_set_borrow_plugin_by_index_const(plugins, 0), "fs");
	return bt->ctf_source
		       ? NULL
		       : error_new(CLRTRACE_ERROR_UNSUPPORTED, "cannot load %s", plugin.text);
}

const char *babeltrace_failure(const struct babeltrace *bt)
{
	const bt_error *error = bt->current_thread_take_error();
	return error ? bt->error_cause_get_message(bt->error_borrow_cause_by_index(error, 0))
		     : "no cause is given";
}
