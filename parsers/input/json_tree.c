#include "parsers/input/json_tree.h"

enum {
	DEPTH_MAX = 64
};

// Its functions give the end of what they read, or NULL at a fault. The text ends in a zero.
struct json_scanner {
	struct json_tree *tree;
	struct clrtrace_error *error; // if memory ran out
};

static const char *skip_blanks(const char *at)
{
	while (*at == ' ' || *at == '\n' || *at == '\t')
		at++;
	return at;
}

static const char *skip_digits(const char *at)
{
	const char *start = at;
	while (*at >= '0' && *at <= '9')
		at++;
	return at > start ? at : NULL;
}

static const char *scan_number(const char *at)
{
	at += *at == '-';
	at = *at == '0' ? at + 1 : skip_digits(at);
	if (at && *at == '.')
		at = skip_digits(at + 1);
	if (at && (*at == 'e' || *at == 'E'))
		at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
	return at;
}

static const char *unescape(struct json_scanner *scanner, const char *quote, const char **content,
			    uint32_t *size)
{
	const char *at = quote + 1;
	while (*at && *at != '"')
		at += at[0] == '\\' && at[1] ? 2 : 1;
	json_t *string =
		*at ? json_loadb(quote, (size_t)(at + 1 - quote), JSON_DECODE_ANY, NULL) : NULL;
	if (!string)
		return NULL;
	json_t **kept = &scanner->tree->unescaped;
	*kept = *kept ? *kept : json_array();
	if (json_array_append_new(*kept, string)) {
		scanner->error = error_no_memory();
		return NULL;
	}
	*content = json_string_value(string);
	*size = (uint32_t)json_string_length(string);
	return at + 1;
}

ALWAYS_INLINE const char *scan_string(struct json_scanner *scanner, const char *quote,
				      const char **content, uint32_t *size)
{
	const char *at = *content = quote + 1;
	while (*at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
		at++;
	*size = (uint32_t)(at - *content);
	return *at == '"' ? at + 1 : unescape(scanner, quote, content, size);
}

static const char *scan_key(struct json_scanner *scanner, const char *at, struct json_node *node)
{
	at = *at == '"' ? scan_string(scanner, at, &node->key, &node->key_size) : NULL;
	at = at ? skip_blanks(at) : NULL;
	return at && *at == ':' ? skip_blanks(at + 1) : NULL;
}

static const char *scan_word(const char *at, const char *word)
{
	return starts_with(at, word) ? at + strlen(word) : NULL;
}

// Of a list or an object, only the bracket.
static const char *scan_value(struct json_scanner *scanner, const char *at, struct json_node *node)
{
	node->start = at;
	node->kind = (enum node_kind) * at;
	switch (node->kind) {
	case NODE_OBJECT:
	case NODE_LIST:
		return at + 1;
	case NODE_STRING:
		return scan_string(scanner, at, &node->start, &node->size);
	case NODE_TRUE:
		return scan_word(at, "true");
	case NODE_FALSE:
		return scan_word(at, "false");
	case NODE_NULL:
		return scan_word(at, "null");
	default:
		node->kind = NODE_NUMBER;
		return scan_number(at);
	}
}

static const char *scan(struct json_scanner *scanner, const char *at)
{
	struct json_tree *tree = scanner->tree;
	size_t open[DEPTH_MAX], depth = 0;
	for (;;) {
		if ((scanner->error = vec_push(&tree->nodes, (struct json_node){.nodes = 1})))
			return NULL;
		struct json_node *nodes = tree->nodes.items, *node = vec_last(&tree->nodes);
		if (depth && nodes[open[depth - 1]].kind == NODE_OBJECT)
			at = scan_key(scanner, at, node);
		at = at ? scan_value(scanner, at, node) : NULL;
		bool opened = node->kind == NODE_OBJECT || node->kind == NODE_LIST;
		if (!at || (opened && depth == DEPTH_MAX))
			return NULL;
		if (opened)
			open[depth++] = tree->nodes.count - 1;
		for (; depth; depth--, at++, opened = false) {
			struct json_node *parent = &nodes[open[depth - 1]];
			at = skip_blanks(at);
			if (*at != (parent->kind == NODE_OBJECT ? '}' : ']'))
				break;
			parent->nodes = (uint32_t)(node + 1 - parent);
		}
		if (!depth)
			return at;
		if (!opened && *at != ',')
			return NULL;
		at = skip_blanks(at + !opened);
	}
}

struct clrtrace_error *json_read_tree(struct json_reader *reader, struct json_tree *tree)
{
	json_tree_deinit(tree);
	TRY(vec_reserve(&tree->nodes, 128));
	json_reader_peek(reader);
	size_t start = reader->at;
	struct json_scanner scanner = {.tree = tree};
	char *text = reader->text.bytes;
	const char *end = scan(&scanner, text + start);
	if (!end) {
		TRY(scanner.error);
		TRY(json_read_value(reader, NULL));
		return json_reader_fail(reader, start, "a value is nested more than %d deep",
					DEPTH_MAX);
	}
	reader->at = (size_t)(end - text);
	// A zero takes the place of each closing quote, which the reader has passed.
	vec_each(node, &tree->nodes) {
		if (node->kind == NODE_STRING && node->start[node->size])
			text[node->start + node->size - text] = '\0';
	}
	return NULL;
}

void json_tree_deinit(struct json_tree *tree)
{
	vec_free(&tree->nodes);
	json_decref(TAKE(tree->unescaped));
}

// Most are counts, for which strtod() is slow.
double node_number(const struct json_node *node)
{
	if (!node_is(node, NODE_NUMBER))
		return 0;
	const char *at = node->start;
	uint64_t whole = 0;
	for (; *at >= '0' && *at <= '9' && whole < UINT32_MAX; at++)
		whole = 10 * whole + (uint64_t)(*at - '0');
	return *at == ',' || *at == '}' ? (double)whole : strtod(node->start, NULL);
}
