#include "commands/record/watch.h"

#include "commands/record/record.h"
#include "os/out.h"
#include "os/proc.h"
#include "os/system.h"

enum {
	// Most happens early, so the time between two looks at a process is a part of its age.
	LOOKS_PER_AGE = 4,
	LONGEST_PAUSE_MS = 500,
	IMAGES_MAX = 512, // half of the usual limit on open files
	TREE_MAX = 256,
};

static bool look_is_due(struct watched_process *process)
{
	int64_t now_ms = monotonic_ms();
	if (!process->found_ms)
		process->found_ms = now_ms;
	if (now_ms < process->next_look_ms)
		return false;
	process->next_look_ms =
		now_ms + MIN((now_ms - process->found_ms) / LOOKS_PER_AGE, LONGEST_PAUSE_MS);
	return true;
}

// Leaves the text empty if the process has ended.
static void read_of(int pid, const char *name, struct text *text)
{
	SCOPED(proc_deinit) struct proc proc;
	if (proc_open(&proc, pid))
		proc_read(&proc, name, text);
}

// A single-file program's image is its executable. Installed frameworks and SDKs stay in place.
static bool may_be_transient_image(const char *path)
{
	return !ends_with_nocase(path, ".so") && !strstr(path, ".so.") &&
	       !strstr(path, "/shared/Microsoft.") && !strstr(path, "/dotnet/sdk/");
}

static struct clrtrace_error *hold_image(struct record_watch *watch, const char *path)
{
	struct path_status status = path_status(path);
	if (status.kind != PATH_FILE || watch->images.count == IMAGES_MAX)
		return NULL;
	vec_each(image, &watch->images) {
		if (same_text((*image)->name, path) && same_file(file_status(*image), status))
			return NULL;
	}
	TRY(vec_reserve(&watch->images, watch->images.count + 1));
	struct file *file = NULL;
	AUTO(clrtrace_error_free) struct clrtrace_error *gone = file_open(path, &file);
	return gone ? NULL : vec_push(&watch->images, file);
}

static struct clrtrace_error *hold_images(struct record_watch *watch,
					  struct watched_process *process)
{
	SCOPED(text_deinit) struct text maps = {0};
	read_of(process->pid, "maps", &maps);
	process->ours = maps.size;
	// "START-END rwxp OFFSET DEVICE INODE PATH"
	for (char *rest = maps.bytes, *line; (line = strsep(&rest, "\n"));) {
		const char *rights = strchr(line, ' '), *path = strchr(line, '/');
		if (rights && path && memchr(rights, 'x', strnlen(rights, strlen(" rwx"))) &&
		    may_be_transient_image(path))
			TRY(hold_image(watch, path));
		if (watch->holds_pdbs && path && ends_with_nocase(path, ".dll") &&
		    may_be_transient_image(path))
			TRY(hold_image(watch, path_printf("%.*spdb",
							  (int)(strlen(path) - strlen("dll")), path)
						      .text));
	}
	return text_check(&maps);
}

static struct clrtrace_error *add_process(struct record_watch *watch, int pid)
{
	vec_each(known, &watch->processes) {
		if (known->pid == pid)
			return NULL;
	}
	SCOPED(text_deinit) struct text environment = {0};
	read_of(pid, "environ", &environment);
	TRY(text_check(&environment));
	bool ours = memmem(text_string(&environment), environment.size, watch->folder,
			   strlen(watch->folder));
	TRY(vec_push(&watch->processes, (struct watched_process){.pid = pid, .ours = ours}));
	return ours ? record_settings_add(&watch->settings, pid, &environment, &watch->arena)
		    : NULL;
}

// A runtime creates its trace as it starts.
static struct clrtrace_error *find_processes(struct record_watch *watch)
{
	SCOPED(arena_deinit) struct arena names = {0};
	AUTO_VEC folder_entry_list entries = {0};
	TRY(folder_list(watch->folder, SIZE_MAX, &names, &entries));
	vec_each(entry, &entries) {
		int pid = record_trace_pid(entry->name);
		if (pid)
			TRY(add_process(watch, pid));
	}
	return NULL;
}

// Shells, sudo and su all fork from their main thread.
static struct clrtrace_error *find_other_user(struct record_watch *watch)
{
	AUTO_VEC VEC(int) pids = {0};
	TRY(vec_push(&pids, watch->program));
	for (size_t i = 0; i < MIN(pids.count, TREE_MAX); i++) {
		// Another user's process does not open, but tells its user and its children.
		SCOPED(proc_deinit) struct proc proc;
		proc_open(&proc, pids.items[i]);
		if (!proc.leader)
			continue;
		// sudo is root on the way to the user who matters.
		if (!proc_has_our_user(&proc) && (proc.user || !watch->other_user)) {
			watch->other_user_pid = proc.pid;
			watch->other_user = proc.user;
		}
		SCOPED(text_deinit) struct text children = {0};
		proc_read(&proc, path_printf("task/%d/children", proc.pid).text, &children);
		char *rest = children.bytes;
		for (long child; rest && (child = strtol(rest, &rest, 10)) > 0;)
			TRY(vec_push(&pids, (int)child));
	}
	return NULL;
}

struct clrtrace_error *record_watch_look(struct record_watch *watch)
{
	TRY(find_processes(watch));
	vec_each(process, &watch->processes) {
		if (watch->holds_images && process->ours && look_is_due(process))
			TRY(hold_images(watch, process));
	}
	return look_is_due(&watch->tree) ? find_other_user(watch) : NULL;
}

static struct clrtrace_error *save_images(const struct record_watch *watch)
{
	size_t saved = 0;
	vec_each(item, &watch->images) {
		const struct file *image = *item;
		if (same_file(file_status(image), path_status(image->name)))
			continue;
		// Two builds may have one name.
		struct path_buffer folder =
			path_printf("%s/" WATCH_COPIES_FOLDER "/%zu", watch->folder, ++saved);
		if (!folder_create(folder))
			return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot create the folder %s",
					   folder.text);
		TRY(out_copy_file(image,
				  path_printf("%s/%s", folder.text, path_base(image->name)).text));
	}
	return NULL;
}

struct clrtrace_error *record_watch_conclude(const struct record_watch *watch,
					     const struct invocation *invocation)
{
	// Root can write anywhere, so its processes are traced if they kept their environment.
	if (watch->other_user_pid && (watch->other_user || !watch->processes.count))
		invocation_warn(
			invocation,
			"process %d became another user (uid %u), and .NET cannot be traced "
			"there: the recording's folder is private, and sudo clears the "
			"variables that ask for a trace. Change user first, as in `sudo -u "
			"USER clrtrace record -- COMMAND`",
			watch->other_user_pid, watch->other_user);
	return path_exists(watch->folder) ? save_images(watch) : NULL;
}

void record_watch_deinit(struct record_watch *watch)
{
	vec_each(image, &watch->images)
		file_close(*image);
	vec_free(&watch->images);
	vec_free(&watch->processes);
	record_settings_free(&watch->settings);
	arena_deinit(&watch->arena);
}
