#include "render/html/shell.h"

#include "render/names.h"

// mk/html.mk turns the files of this folder into these lists of bytes.
static const unsigned char style[] = {
#include "html_style.inc"
};
static const unsigned char script[] = {
#include "html_script.inc"
};

struct json html_begin(struct out *out, const char *view)
{
	out_printf(out,
		   "<!doctype html>\n"
		   "<html lang=\"en\">\n"
		   "<meta charset=\"utf-8\">\n"
		   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		   "<meta name=\"generator\" content=\"clrtrace " CLRTRACE_VERSION "\">\n"
		   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		   "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
		   "<title>clrtrace %s</title>\n"
		   "<link rel=\"icon\" href=\"data:,\">\n"
		   "<style>\n",
		   view);
	out_write(out, style, sizeof(style));
	out_string(out, "</style>\n"
			"<body>\n"
			"<noscript>This page is drawn by its own script. Save it, and open it in a "
			"browser that runs JavaScript.</noscript>\n"
			"<script type=\"application/json\" id=\"data\">\n");
	struct json json = {.out = out, .line_depth = 1};
	json_begin_object(&json, NULL);
	json_text(&json, "view", view);
	json_text(&json, "version", CLRTRACE_VERSION);
	json_begin_list(&json, "tiers");
	for (enum tier tier = 0; tier < TIER_COUNT; tier++)
		json_text(&json, NULL, tier_name(tier));
	json_end_list(&json);
	return json;
}

void html_end(struct json *json)
{
	json_end_object(json);
	out_string(json->out, "</script>\n<script type=\"module\">\n");
	out_write(json->out, script, sizeof(script));
	out_string(json->out, "</script>\n</html>\n");
}

void html_flame(struct json *json, const char *key, const struct pruned_tree *tree)
{
	json_begin_object(json, key);
	json_uint(json, "minSamples", tree->min_weight);
	json_uint(json, "merged", tree->merged_weight);
	json_begin_list(json, "nodes");
	vec_each(node, &tree->nodes) {
		json_uint(json, NULL, node->depth);
		json_uint(json, NULL, node->frame);
		for (size_t series = 0; series < SERIES_COUNT; series++)
			json_uint(json, NULL, node->weights[series]);
	}
	json_end_list(json);
	json_end_object(json);
}

void html_take_text(struct json *json, const char *key, struct text *text)
{
	out_fail(json->out, text_check(text));
	json_text(json, key, text_string(text));
	text_cut(text, 0);
}

void html_process(struct json *json, const struct process *process, struct text *label)
{
	json_uint_if(json, "pid", process->pid != PID_UNKNOWN, process->pid);
	text_add_process(label, process);
	html_take_text(json, "label", label);
	json_text(json, "commandLine", process->command_line);
}
