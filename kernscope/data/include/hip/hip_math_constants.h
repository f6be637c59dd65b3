// The usual constants, in single and double precision.
#pragma once
#include "detail/math.h"

#define HIP_PI M_PI
#define HIP_PI_F float(M_PI)
#define HIP_SQRT_HALF_F float(M_SQRT1_2)
#define HIP_SQRT_TWO_F float(M_SQRT2)
#define HIP_L2E_F float(M_LOG2E)
#define HIP_LN2_F float(M_LN2)
#define HIP_INF double(INFINITY)
#define HIP_INF_F INFINITY
#define HIP_NAN_F NAN
