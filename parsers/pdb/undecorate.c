#include "parsers/pdb/undecorate.h"

enum {
	SCOPES_MAX = 32,
	NESTING_MAX = 64,
	BACK_REFERENCES = 10,
};

// One level of a qualified name.
struct name_part {
	struct cursor spelling; // all of it, as decorated
	struct cursor name;
	bool is_template;
};

// What follows "?" in place of a name. Constructors and destructors take their class's.
static const struct special {
	const char *code, *name;
} specials[] = {
	{"0", ""},
	{"1", "~"},
	{"2", "operator new"},
	{"3", "operator delete"},
	{"4", "operator="},
	{"5", "operator>>"},
	{"6", "operator<<"},
	{"7", "operator!"},
	{"8", "operator=="},
	{"9", "operator!="},
	{"A", "operator[]"},
	{"B", "operator cast"},
	{"C", "operator->"},
	{"D", "operator*"},
	{"E", "operator++"},
	{"F", "operator--"},
	{"G", "operator-"},
	{"H", "operator+"},
	{"K", "operator/"},
	{"M", "operator<"},
	{"N", "operator<="},
	{"O", "operator>"},
	{"P", "operator>="},
	{"R", "operator()"},
	{"Y", "operator+="},
	{"Z", "operator-="},
	{"_E", "`vector deleting destructor'"},
	{"_G", "`scalar deleting destructor'"},
	{"_U", "operator new[]"},
	{"_V", "operator delete[]"},
};

// Takes the next character and returns it if it is one of these; else 0.
static char accept_one_of(struct cursor *c, const char *characters)
{
	for (; *characters; characters++) {
		if (cursor_accept(c, characters, 1))
			return *characters;
	}
	return 0;
}

static char accept_digit(struct cursor *c)
{
	return accept_one_of(c, "0123456789");
}

// Whether a list has reached its "@", or cannot be read on.
static bool list_ends(struct cursor *c)
{
	if (cursor_left(c) == 0)
		cursor_fail(c);
	return cursor_failed(c) || cursor_accept_text(c, "@");
}

static struct cursor read_word(struct cursor *c)
{
	const uint8_t *end = memchr(c->at, '@', cursor_left(c));
	if (!end || *c->at == '?') // a scope inside a function, or an operator that is a template
		cursor_fail(c);
	struct cursor word = cursor_take(c, cursor_failed(c) ? 0 : (size_t)(end - c->at));
	cursor_skip(c, 1);
	return word;
}

static void skip_type(struct cursor *c, unsigned nesting);

static struct name_part read_piece(struct cursor *c, unsigned nesting)
{
	static const char anonymous[] = "`anonymous namespace'";
	struct name_part piece = {.spelling = *c, .is_template = cursor_accept_text(c, "?$")};
	bool is_anonymous = !piece.is_template && cursor_accept_text(c, "?A");
	piece.name = read_word(c);
	if (is_anonymous)
		piece.name = cursor_over(anonymous, strlen(anonymous), 0);
	while (piece.is_template && !list_ends(c))
		skip_type(c, nesting + 1);
	piece.spelling = cursor_take(&piece.spelling, (size_t)(c->at - piece.spelling.at));
	return piece;
}

static void skip_function_type(struct cursor *c, unsigned nesting)
{
	cursor_skip(c, 1); // calling convention
	skip_type(c, nesting);
	if (!cursor_accept_text(c, "X")) {
		while (!list_ends(c) && !cursor_accept_text(c, "Z"))
			skip_type(c, nesting);
	}
	cursor_skip(c, 1); // what it throws
}

static void skip_qualified_type(struct cursor *c, unsigned nesting)
{
	while (accept_one_of(c, "EFI"))
		continue;
	if (!accept_one_of(c, "ABCD"))
		cursor_fail(c);
	skip_type(c, nesting);
}

static void skip_number(struct cursor *c)
{
	cursor_accept_text(c, "?");
	if (!accept_digit(c))
		read_word(c);
}

// A type, or a constant in the place of one.
static void skip_type(struct cursor *c, unsigned nesting)
{
	if (nesting > NESTING_MAX)
		cursor_fail(c);
	if (cursor_accept_text(c, "_")) {
		cursor_skip(c, 1);
	} else if (accept_one_of(c, "TUV") || cursor_accept_text(c, "W4")) {
		while (!list_ends(c)) {
			if (!accept_digit(c))
				read_piece(c, nesting);
		}
	} else if (cursor_accept_text(c, "P6") || cursor_accept_text(c, "Q6") ||
		   cursor_accept_text(c, "A6") || cursor_accept_text(c, "$$A6")) {
		skip_function_type(c, nesting + 1);
	} else if (accept_one_of(c, "APQRS?") || cursor_accept_text(c, "$$Q") ||
		   cursor_accept_text(c, "$$C")) {
		skip_qualified_type(c, nesting + 1);
	} else if (cursor_accept_text(c, "$0")) {
		skip_number(c);
	} else if (!accept_one_of(c, "CDEFGHIJKMNOX") && !accept_digit(c) &&
		   !cursor_accept_text(c, "$$V") && !cursor_accept_text(c, "$$Z") &&
		   !cursor_accept_text(c, "$$T") && !cursor_accept_text(c, "$S")) {
		cursor_fail(c);
	}
}

struct qualified_name {
	const struct special *special;	     // or NULL
	struct name_part pieces[SCOPES_MAX]; // innermost first
	size_t count;
	struct name_part known[BACK_REFERENCES]; // what a digit stands for
	size_t known_count;
};

static void remember(struct qualified_name *name, struct name_part piece)
{
	size_t size = cursor_left(&piece.spelling);
	for (size_t i = 0; i < name->known_count; i++) {
		struct cursor known = name->known[i].spelling;
		if (cursor_left(&known) == size && cursor_accept(&known, piece.spelling.at, size))
			return;
	}
	if (name->known_count < BACK_REFERENCES)
		name->known[name->known_count++] = piece;
}

static void read_special(struct cursor *c, struct qualified_name *name)
{
	for (size_t i = 0; i < COUNT_OF(specials) && !name->special; i++) {
		struct cursor ahead = *c;
		if (cursor_accept_text(&ahead, "?") &&
		    cursor_accept_text(&ahead, specials[i].code)) {
			name->special = &specials[i];
			*c = ahead;
		}
	}
}

static bool read_qualified_name(struct cursor *c, struct qualified_name *name)
{
	read_special(c, name);
	for (; !list_ends(c); name->count++) {
		char digit = accept_digit(c);
		if (name->count == SCOPES_MAX ||
		    (digit && (size_t)(digit - '0') >= name->known_count))
			return false;
		struct name_part piece = digit ? name->known[digit - '0'] : read_piece(c, 0);
		bool is_function_template = piece.is_template && name->count == 0 && !name->special;
		if (!digit && !is_function_template)
			remember(name, piece);
		name->pieces[name->count] = piece;
	}
	return !cursor_failed(c) && (name->count > 0 || name->special);
}

static void add_piece(struct text *text, const struct name_part *piece)
{
	text_add_bytes(text, piece->name.at, cursor_left(&piece->name));
	text_add(text, piece->is_template ? "<...>" : "");
}

static void add_qualified_name(struct text *text, const struct qualified_name *name)
{
	for (size_t i = name->count; i-- > 0;) {
		add_piece(text, &name->pieces[i]);
		text_add(text, i > 0 || name->special ? "::" : "");
	}
	if (!name->special)
		return;
	text_add(text, name->special->name);
	if (name->count > 0 && strchr("01", name->special->code[0]))
		add_piece(text, &name->pieces[0]);
}

// "_name", "_name@8" or "@name@8", by calling convention.
static void add_c_name(struct text *text, const char *decorated)
{
	const char *name = decorated + 1, *suffix = strchrnul(name, '@');
	bool plain_suffix = !*suffix || !suffix[1 + strspn(suffix + 1, "0123456789")];
	if (suffix > name && plain_suffix)
		text_add_bytes(text, name, (size_t)(suffix - name));
	else
		text_add(text, decorated);
}

void undecorate(const char *decorated, bool x86, struct text *text)
{
	struct cursor c = cursor_over(decorated, strlen(decorated), 0);
	struct qualified_name name = {0};
	if (x86 && accept_one_of(&c, "_@"))
		add_c_name(text, decorated);
	else if (cursor_accept_text(&c, "?") && read_qualified_name(&c, &name))
		add_qualified_name(text, &name);
	else
		text_add(text, decorated);
}
