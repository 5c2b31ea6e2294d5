/* Includes the file HR_TEMPLATE once for hr_floats and once for hr_doubles. No include guard, on purpose. */
#define HR_REAL hr_floats
#define HR_SCALAR float
#define HR_MASK hr_mask
#define HR_TYPED(name) name##_floats
#define HR_REAL_OF(value) hr_floats_of((float)(value))
#define HR_PICK(for_floats, for_doubles) for_floats
#include HR_TEMPLATE
#undef HR_REAL
#undef HR_SCALAR
#undef HR_MASK
#undef HR_TYPED
#undef HR_REAL_OF
#undef HR_PICK

#define HR_REAL hr_doubles
#define HR_SCALAR double
#define HR_MASK hr_double_mask
#define HR_TYPED(name) name##_doubles
#define HR_REAL_OF(value) hr_doubles_of(value)
#define HR_PICK(for_floats, for_doubles) for_doubles
#include HR_TEMPLATE
#undef HR_REAL
#undef HR_SCALAR
#undef HR_MASK
#undef HR_TYPED
#undef HR_REAL_OF
#undef HR_PICK

#undef HR_TEMPLATE

#ifndef HR_FOR_LANE_TYPES
#define HR_FOR_LANE_TYPES(x, name) _Generic((x), hr_floats: name##_floats, hr_doubles: name##_doubles)
#endif
