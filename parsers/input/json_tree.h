// One value of a json_reader as a flat tree that points into the reader's text. A stored report has
// millions of members, and jansson would allocate and hash each. It still decodes escapes, and
// words every syntax error.
//
// Each function takes NULL for a value that is absent.
#pragma once

#include "base/vec.h"
#include "parsers/input/json_reader.h"

// The first character of each, but for a number.
enum node_kind {
	NODE_OBJECT = '{',
	NODE_LIST = '[',
	NODE_STRING = '"',
	NODE_NUMBER = '0',
	NODE_TRUE = 't',
	NODE_FALSE = 'f',
	NODE_NULL = 'n',
};

struct json_node {
	const char *key;   // in an object; it ends in no zero
	const char *start; // of a string's content, or of any other value
	uint32_t key_size, size;
	uint32_t nodes; // itself, and all that it holds, which follow it
	enum node_kind kind;
};

// All zero is empty. Its root is the first node. It lasts no longer than its reader.
struct json_tree {
	VEC(struct json_node) nodes;
	json_t *unescaped; // a list of the strings that had escapes, or NULL
};

MUST_USE struct clrtrace_error *json_read_tree(struct json_reader *reader, struct json_tree *tree);
void json_tree_deinit(struct json_tree *tree);

static inline bool node_is(const struct json_node *node, enum node_kind kind)
{
	return node && node->kind == kind;
}

// Over the items of a list or the members of an object, if it is of that kind.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a new name.
#define node_each(item, node, kind) \
	for (const struct json_node *item##_parent = (node), *item = node_is(item##_parent, kind) \
									     ? item##_parent + 1 \
									     : NULL; \
	     item && item < item##_parent + item##_parent->nodes; item += item->nodes)
// NOLINTEND(bugprone-macro-parentheses)

// The first of that key, or NULL.
static inline const struct json_node *node_member(const struct json_node *object, const char *key)
{
	size_t size = strlen(key);
	node_each(member, object, NODE_OBJECT) {
		if (member->key_size == size && memcmp(member->key, key, size) == 0)
			return member;
	}
	return NULL;
}

// NULL unless it is a string.
static inline const char *node_text(const struct json_node *node)
{
	return node_is(node, NODE_STRING) ? node->start : NULL;
}

// 0 unless it is a number.
double node_number(const struct json_node *node);
