// Some programs include the host API under this name.
#pragma once
#include "hip_runtime.h"
