#pragma once

#include "symbolize/r2r/resolver.h"
