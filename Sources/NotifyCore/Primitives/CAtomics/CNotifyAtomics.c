// All the code is in the header, but Xcode can't link a target that has no source file.

#include "CNotifyAtomics.h"
