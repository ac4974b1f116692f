// What the generated assertions in hip_abi.cpp and cuda_abi.cpp are written in.
// A parameter is described by its size, or by what it points at if splice passes a host pointer.
#include <stddef.h>

template <int size> struct Value {};
template <class T> struct Pointer {};
template <class T, int size> constexpr bool fits(Value<size>) {
    return sizeof(T) == size && (__is_integral(T) || __is_enum(T) || __is_pointer(T));
}
template <class T, class To> constexpr bool fits(Pointer<To>) {
    using Target = __remove_cv(__remove_pointer(T));
    if constexpr (__is_same(To, void)) return __is_pointer(T);
    else if constexpr (__is_class(Target) || __is_floating_point(Target)) return __is_same(Target, To);
    else return __is_pointer(T) && fits<Target>(To());
}
template <class... Ours, class Status, class... Theirs> constexpr bool takes(Status (*)(Theirs...)) {
    return sizeof(Status) == 4 && (fits<Theirs>(Ours()) && ...);
}
#define FIELD(type, field, offset, size) \
    static_assert(offsetof(type, field) == offset && sizeof(type().field) == size)
#define CONSTANT(name, value) static_assert(__builtin_constant_p((long)name) ? (long)name == value : false)
