#include "cli/watch.h"
