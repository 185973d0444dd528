#include "parsers/elf/elf.h"

#include <gelf.h>

#define MANAGED_SECTION "__managedcode"

// What counts against a name, worst first. Its length fills the bits below.
enum rank {
	RANK_UNSIZED = 1 << 16,
	RANK_VERSIONED = 1 << 15,
	RANK_RESERVED = 1 << 14,
	RANK_LOCAL = 1 << 13,
};

void elf_file_close(struct elf_file *elf)
{
	if (!elf)
		return;
	elf_end(elf->handle);
	vec_free(&elf->code);
	vec_free(&elf->functions);
	free(elf);
}

static struct cursor take_padded(struct cursor *c, uint32_t size)
{
	struct cursor taken = cursor_take(c, size);
	cursor_skip(c, MIN(-size % 4, cursor_left(c)));
	return taken;
}

struct cursor elf_notes_build_id(struct cursor notes)
{
	while (cursor_left(&notes)) {
		uint32_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		struct cursor name = take_padded(&notes, name_size);
		struct cursor content = take_padded(&notes, size);
		if (type == NT_GNU_BUILD_ID && cursor_accept(&name, "GNU", sizeof("GNU")))
			return content;
	}
	return cursor_over(NULL, 0, 0);
}

static struct cursor bytes_of(const Elf_Data *data)
{
	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size, 0)
				   : cursor_over(NULL, 0, 0);
}

static const char *section_name(Elf *handle, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elf_getshdrstrndx(handle, &names) == 0
				   ? elf_strptr(handle, names, header->sh_name)
				   : NULL;
	return name ? name : "";
}

static void read_sections(struct elf_file *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == SHT_SYMTAB)
			elf->stripped = false;
		if (header.sh_type == SHT_NOBITS && header.sh_flags & SHF_EXECINSTR)
			elf->debug_only = true;
		const char *name = section_name(elf->handle, &header);
		elf->nativeaot |= same_text(name, MANAGED_SECTION);
		if (starts_with(name, ".note") && !cursor_left(&elf->build_id))
			elf->build_id = elf_notes_build_id(bytes_of(elf_rawdata(section, NULL)));
		if (same_text(name, ".gnu_debuglink") && !elf->debug_link) {
			struct cursor link = bytes_of(elf_rawdata(section, NULL));
			name = cursor_string(&link);
			elf->debug_link = *name && !strchr(name, '/') ? name : NULL;
		}
	}
}

static struct clrtrace_error *read_segments(struct elf_file *elf)
{
	GElf_Phdr header;
	for (int i = 0; i < PN_XNUM && gelf_getphdr(elf->handle, i, &header); i++) {
		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			TRY(vec_push(&elf->code,
				     (struct elf_segment){header.p_vaddr, header.p_memsz,
							  header.p_offset, header.p_filesz}));
	}
	return NULL;
}

struct clrtrace_error *elf_file_open(const struct file *file, struct elf_file **elf)
{
	AUTO(elf_file_close) struct elf_file *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	opened->stripped = true;
	opened->build_id = cursor_over(NULL, 0, 0);
	if (!file->start && elf_version(EV_CURRENT) != EV_NONE)
		opened->handle = elf_begin(file->fd, ELF_C_READ, NULL);
	if (elf_kind(opened->handle) != ELF_K_ELF)
		return error_at(CLRTRACE_ERROR_INPUT, file->name, 0, "it is no ELF file");
	GElf_Ehdr header;
	opened->machine = gelf_getehdr(opened->handle, &header) ? header.e_machine : EM_NONE;
	read_sections(opened);
	TRY(read_segments(opened));
	*elf = TAKE(opened);
	return NULL;
}

// Of the names for one function, people know the public one: malloc, and not __libc_malloc.
static uint32_t rank_name(const GElf_Sym *symbol, const char *name)
{
	uint32_t rank = (uint32_t)strnlen(name, RANK_LOCAL - 1);
	rank |= symbol->st_size ? 0 : RANK_UNSIZED;
	rank |= strchr(name, '@') && !strstr(name, "@@") ? RANK_VERSIONED : 0;
	rank |= name[0] == '_' && name[1] != 'Z' ? RANK_RESERVED : 0;
	return rank | (GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? RANK_LOCAL : 0);
}

static struct clrtrace_error *add_function(struct elf_file *elf, const GElf_Sym *symbol,
					   const char *name, bool thumb)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr home;
	if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !name || !*name ||
	    symbol->st_shndx == SHN_UNDEF ||
	    !gelf_getshdr(elf_getscn(elf->handle, symbol->st_shndx), &home))
		return NULL;
	bool managed = same_text(section_name(elf->handle, &home), MANAGED_SECTION);
	struct symbol function = {symbol->st_value & ~(uint64_t)thumb, symbol->st_size, name,
				  rank_name(symbol, name),
				  managed ? ELF_CODE_MANAGED : ELF_CODE_NATIVE};
	// Assembly code often has no size. It ends at the next symbol, if none is missing.
	if (!function.size && !elf->stripped && function.start - home.sh_addr < home.sh_size)
		function.size = home.sh_addr + home.sh_size - function.start;
	return function.size ? vec_push(&elf->functions, function) : NULL;
}

static struct clrtrace_error *read_functions(struct elf_file *elf, Elf_Scn *section,
					     const GElf_Shdr *header)
{
	bool thumb = elf->machine == EM_ARM;
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;
	for (int i = 0; i < INT32_MAX && gelf_getsym(data, i, &symbol); i++)
		TRY(add_function(elf, &symbol,
				 elf_strptr(elf->handle, header->sh_link, symbol.st_name), thumb));
	return interrupt_check();
}

struct clrtrace_error *elf_file_load(struct elf_file *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) &&
		    header.sh_type == (elf->stripped ? SHT_DYNSYM : SHT_SYMTAB)) {
			TRY(read_functions(elf, section, &header));
			break;
		}
	}
	elf_cntl(elf->handle, ELF_C_FDDONE);
	symbol_table_settle(&elf->functions);
	for (size_t i = 0; i + 1 < elf->functions.count; i++) {
		struct symbol *function = &elf->functions.items[i];
		if (function->rank & RANK_UNSIZED)
			function->size = MIN(function->size, function[1].start - function->start);
	}
	return NULL;
}
