// Fetches Windows images, PDBs and ELF debug files from the server that --symbol-server names, by
// their standard keys, into a cache that is laid out as a symbol store. Without that option nothing
// here loads libcurl, opens a socket or touches the cache.
//
// A file is offered as the finder offers one: first the cached copy, then a fresh one. The visitor
// checks its identity, and only a file that the visitor takes enters the cache. A server that fails
// is a finding, and one that cannot be reached is not asked again.
#pragma once

#include "base/cursor.h"
#include "symbolize/search/finder.h"

struct symbol_server;

// Gives NULL if the options name no server. `symbolizer` is borrowed.
MUST_USE struct clrtrace_error *symbol_server_create(struct symbolizer *symbolizer,
						     struct symbol_server **server);
void symbol_server_destroy(struct symbol_server *server);
DEFINE_AUTO(symbol_server_destroy, struct symbol_server)

// Both offer nothing if `server` is NULL, or if a part of the key is unknown: an image's key is its
// file name, `pe_timestamp` and `pe_size`.
MUST_USE struct clrtrace_error *symbol_server_search_image(struct symbol_server *server,
							   const char *path,
							   const struct file_identity *identity,
							   finder_visitor *visit, void *context);
MUST_USE struct clrtrace_error *symbol_server_search_pdb(struct symbol_server *server,
							 const struct pdb_identity *identity,
							 finder_visitor *visit, void *context);

// In a symbol store, an ELF debug file is at ELF_DEBUG_NAME/ID/ELF_DEBUG_NAME.
#define ELF_DEBUG_NAME "_.debug"
void text_add_elf_debug_id(struct text *text, struct cursor build_id);

// By that key, and then by debuginfod's. `name` is the library's, for a finding.
MUST_USE struct clrtrace_error *symbol_server_search_elf(struct symbol_server *server,
							 const char *name, struct cursor build_id,
							 finder_visitor *visit, void *context);
