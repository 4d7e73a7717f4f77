#include "base/bits.h"
