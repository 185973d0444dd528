// Takes apart the name that NGEN or Crossgen gives a method in a PDB:
//
//	Type.Method[type arguments](parameters){remarks}$#assembly#token
//
// All but the method may be missing. The assembly is empty if it is the image's own.
#pragma once

#include "base/common.h"

// Each is NULL if the name lacks it.
struct managed_name {
	const char *type, *method, *type_arguments;
	const char *signature; // with its parentheses
	uint32_t token;	       // 0 unless it is one of the image's own assembly
};

// `room` has strlen(name) + 2 bytes, and holds the parts.
struct managed_name managed_name_split(const char *name, char *room);
