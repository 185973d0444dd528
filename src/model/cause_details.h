// Details of causes from which more is concluded. Archives store them, so their words stay.
#pragma once

// The module's precompiled code is in use, and its file was read.
#define DETAIL_NO_BODY "its image has no body for it; Crossgen2's --verbose may say why"
