// Events about modules, assemblies, the runtime and its process.
#include "parsers/clr/layouts.h"

#include <stdio.h>

enum {
	MODULE_DYNAMIC = 0x4,
	MODULE_READY_TO_RUN = 0x20,
	ASSEMBLY_COLLECTIBLE = 0x8,
	SKU_FRAMEWORK = 1
};

const struct clr_field clr_module_layout[] = {
	{"ModuleID", CLR_HEX64, 0, false},
	{"AssemblyID", CLR_HEX64, 0, false},
	{"ModuleFlags", CLR_HEX32, 0, false},
	{"Reserved1", CLR_U32, 0, true},
	{"ModuleILPath", CLR_STRING, 0, false},
	{"ModuleNativePath", CLR_STRING, 0, false},
	{"ClrInstanceID", CLR_U16, 1, true},
	{"ManagedPdbSignature", CLR_GUID, 2, false},
	{"ManagedPdbAge", CLR_U32, 2, false},
	{"ManagedPdbBuildPath", CLR_STRING, 2, false},
	{"NativePdbSignature", CLR_GUID, 2, false},
	{"NativePdbAge", CLR_U32, 2, false},
	{"NativePdbBuildPath", CLR_STRING, 2, false},
	{0},
};

static struct pdb_identity pdb_at(const struct event_field *fields)
{
	return (struct pdb_identity){fields[0].guid, (uint32_t)fields[1].number, fields[2].text};
}

void clr_emit_module(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	facts_module(payload->facts, &(struct module_fact){
					     .at = payload->at,
					     .kind = (enum event_kind)payload->detail,
					     .module_id = fields[0].number,
					     .assembly_id = fields[1].number,
					     .dynamic = fields[2].number & MODULE_DYNAMIC,
					     .ready_to_run = fields[2].number & MODULE_READY_TO_RUN,
					     .path = fields[4].text,
					     .native_path = fields[5].text,
					     .il_pdb = pdb_at(&fields[7]),
					     .native_pdb = pdb_at(&fields[10]),
				     });
}

const struct clr_field clr_assembly_layout[] = {
	{"AssemblyID", CLR_HEX64, 0, false},
	{"AppDomainID", CLR_HEX64, 0, true},
	{"BindingID", CLR_HEX64, 1, true},
	{"AssemblyFlags", CLR_HEX32, 0, false},
	{"FullyQualifiedAssemblyName", CLR_STRING, 0, false},
	{"ClrInstanceID", CLR_U16, 1, true},
	{0},
};

void clr_emit_assembly(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	facts_assembly(payload->facts,
		       &(struct assembly_fact){
			       .at = payload->at,
			       .assembly_id = fields[0].number,
			       .collectible = fields[3].number & ASSEMBLY_COLLECTIBLE,
			       .full_name = fields[4].text,
		       });
}

const struct clr_field clr_runtime_layout[] = {
	{"ClrInstanceID", CLR_U16, 0, true},	  {"Sku", CLR_U16, 0, false},
	{"BclMajorVersion", CLR_U16, 0, false},	  {"BclMinorVersion", CLR_U16, 0, false},
	{"BclBuildNumber", CLR_U16, 0, false},	  {"BclQfeNumber", CLR_U16, 0, true},
	{"VMMajorVersion", CLR_U16, 0, false},	  {"VMMinorVersion", CLR_U16, 0, false},
	{"VMBuildNumber", CLR_U16, 0, false},	  {"VMQfeNumber", CLR_U16, 0, true},
	{"StartupFlags", CLR_HEX32, 0, true},	  {"StartupMode", CLR_U8, 0, true},
	{"CommandLine", CLR_STRING, 0, false},	  {"ComObjectGuid", CLR_GUID, 0, true},
	{"RuntimeDllPath", CLR_STRING, 0, false}, {0},
};

// A shared runtime lies in a folder that is named after its version.
static void version_from_path(const char *path, char *version, size_t size)
{
	const char *marker = "Microsoft.NETCore.App", *found = strcasestr(path, marker);
	const char *folder = found ? found + strlen(marker) : "";
	if ((*folder == '/' || *folder == '\\') && folder[1] >= '0' && folder[1] <= '9')
		snprintf(version, size, "%.*s", (int)MIN(strcspn(folder + 1, "/\\"), size),
			 folder + 1);
}

void clr_emit_runtime(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	bool framework = fields[1].number == SKU_FRAMEWORK;
	const struct event_field *numbers = framework ? &fields[6] : &fields[2];
	char version[64] = "";
	// Up to 3.1, .NET Core calls itself 4.0.
	if (framework || numbers[0].number > 4)
		snprintf(version, sizeof(version), "%" PRIu64 ".%" PRIu64 ".%" PRIu64,
			 numbers[0].number, numbers[1].number, numbers[2].number);
	else
		version_from_path(fields[14].text, version, sizeof(version));
	facts_runtime(payload->facts, &(struct runtime_fact){
					      .at = payload->at,
					      .at_startup = payload->detail,
					      .framework = framework,
					      .version = version,
					      .command_line = fields[12].text,
					      .library_path = fields[14].text,
				      });
}

const struct clr_field clr_process_layout[] = {
	{"CommandLine", CLR_STRING, 0, false},
	{"OSInformation", CLR_STRING, 1, false},
	{"ArchInformation", CLR_STRING, 1, false},
	{0},
};

void clr_emit_process(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	facts_runtime(payload->facts,
		      &(struct runtime_fact){
			      .at = payload->at,
			      .command_line = fields[0].text,
			      .os = fields[1].text,
			      .arch = same_text(fields[2].text, "arm32") ? "arm" : fields[2].text,
		      });
}
