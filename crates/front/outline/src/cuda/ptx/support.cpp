// What the C++ that is written for inline PTX calls. It needs no header.

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
using s8 = signed char;
using s16 = short;
using s32 = int;
using s64 = long;
using b8 = u8;
using b16 = u16;
using b32 = u32;
using b64 = u64;
using f16 = _Float16;
using f32 = float;
using f64 = double;
using pred = bool;

#define BY_DIMENSION(query)                                                                        \
    u64 __lockstep_##query##_0(), __lockstep_##query##_1(), __lockstep_##query##_2();

extern "C" {
BY_DIMENSION(local_id)
BY_DIMENSION(local_size)
BY_DIMENSION(group_id)
BY_DIMENSION(num_groups)
u64 __lockstep_sub_group_id(), __lockstep_sub_group_local_id();
[[clang::convergent]] u64 __lockstep_sub_group_ballot(int);
[[clang::convergent]] u32 __lockstep_warp_meet(u32 kind, u32 mask, u32 value, u32 lane);
[[clang::convergent]] void __lockstep_group_barrier();
void __lockstep_fence(int order, int scope), __lockstep_exit();
float sinf(float), cosf(float), exp2f(float), log2f(float), tanhf(float);

// Odd while 16 bytes are being stored, at an address that leads to this entry.
extern u32 __lockstep_cuda_versions[64];
}

// A register.
struct alignas(8) cell {
    u8 bytes[8];
};

template <int Bytes> struct sized;
template <> struct sized<1> {
    using type = u8;
};
template <> struct sized<2> {
    using type = u16;
};
template <> struct sized<4> {
    using type = u32;
};
template <> struct sized<8> {
    using type = u64;
};

template <class T, int Count> struct alignas(sizeof(T) * Count) pack {
    T item[Count];
};
template <class T, int Count> using part = typename sized<sizeof(T) / Count>::type;
template <class T> constexpr u32 width = 8 * sizeof(T);
template <class T> constexpr bool is_float = __is_floating_point(T);

template <class T> auto widened() {
    using twice = typename sized<2 * sizeof(T)>::type;
    if constexpr (__is_signed(T))
        return static_cast<__make_signed(twice)>(0);
    else
        return twice();
}
template <class T> using wide = decltype(widened<T>());

template <class T> T get(const cell &from) {
    T value;
    __builtin_memcpy(&value, &from, sizeof value);
    return value;
}

// A register may be wider than its value.
template <class T> void put(cell &to, T value) {
    u64 all;
    if constexpr (is_float<T>)
        all = __builtin_bit_cast(part<T, 1>, value);
    else
        all = value;
    __builtin_memcpy(&to, &all, sizeof all);
}

template <class T, class Given> T immediate(Given value) {
    if constexpr (is_float<Given> && !is_float<T>)
        return __builtin_bit_cast(part<Given, 1>, value);
    else
        return value;
}

// Arithmetic on these wraps around.
template <class T> auto bits(T x) {
    if constexpr (sizeof(T) == 8)
        return u64(x);
    else
        return u32(x);
}

template <class T> T inverse(T x) { return __is_same(T, pred) ? !x : ~bits(x); }

template <class T> T flushed(T x) {
    if constexpr (__is_same(T, f32))
        return __builtin_fabsf(x) < __FLT_MIN__ ? __builtin_copysignf(0, x) : x;
    else
        return x;
}

template <class T, class Whole> T saturated(Whole whole) {
    if constexpr (is_float<T>) {
        return whole;
    } else {
        constexpr T most = __is_signed(T) ? T(~0ul >> (65 - width<T>)) : T(~0ul), least = ~most;
        const f64 x = whole;
        return x != x ? 0 : x >= f64(most) ? most : x <= f64(least) ? least : T(x);
    }
}

template <class T> T high(T x, T y) {
    if constexpr (sizeof(T) < 8) {
        return wide<T>(x) * y >> width<T>;
    } else {
        const u64 x0 = u32(x), x1 = u64(x) >> 32, y0 = u32(y), y1 = u64(y) >> 32;
        const u64 middle = x1 * y0 + (x0 * y0 >> 32);
        const u64 top = x1 * y1 + (middle >> 32) + ((x0 * y1 + u32(middle)) >> 32);
        return top - (x < 0 ? u64(y) : 0) - (y < 0 ? u64(x) : 0);
    }
}

template <class T> T add(T x, T y, bool carry, bool &next) {
    const auto sum = bits(x) + bits(y) + carry;
    next = carry ? sum <= bits(x) : sum < bits(x);
    return sum;
}

template <class T> T subtract(T x, T y, bool borrow, bool &next) {
    next = borrow ? bits(x) <= bits(y) : bits(x) < bits(y);
    return bits(x) - bits(y) - borrow;
}

// The highest bit that differs from the sign, or -1.
template <class T> int highest_bit(T x) {
    return int(width<T>) - 1 - __builtin_clzg(x < 0 ? ~bits(x) : bits(x), int(width<T>));
}

template <class T> T field(T x, u32 start, u32 length) {
    if (length == 0)
        return 0;
    if (start >= width<T>)
        return -(x < 0);
    const u32 end = start + length < width<T> ? start + length : width<T>;
    return T(bits(x) << (width<T> - end)) >> (width<T> - end + start);
}

template <class T> T with_field(T value, T x, u32 start, u32 length) {
    if (start >= width<T>)
        return x;
    const T mask = (length < width<T> ? (T(1) << length) - 1 : ~T(0)) << start;
    return (x & ~mask) | (value << start & mask);
}

inline u32 permuted(u32 low, u32 top, u32 selectors) {
    const auto chosen = [=](u32 index) -> u32 {
        const u32 selector = selectors >> 4 * index;
        const u8 byte = (selector & 4 ? top : low) >> 8 * (selector & 3);
        return u32(selector & 8 ? u8(s8(byte) >> 7) : byte) << 8 * index;
    };
    return chosen(0) | chosen(1) | chosen(2) | chosen(3);
}

inline u32 by_truth_table(u32 x, u32 y, u32 z, u32 table) {
    const auto row = [=](u32 index) {
        const u32 all = (index & 4 ? x : ~x) & (index & 2 ? y : ~y) & (index & 1 ? z : ~z);
        return table >> index & 1 ? all : 0;
    };
    return row(0) | row(1) | row(2) | row(3) | row(4) | row(5) | row(6) | row(7);
}

template <class X, class Y> u32 dot(u32 x, u32 y) {
    const auto term = [=](u32 index) {
        return field(X(x), 8 * index, 8) * field(Y(y), 8 * index, 8);
    };
    return term(0) + term(1) + term(2) + term(3);
}

inline u32 lane() { return __lockstep_sub_group_local_id(); }

// `limits` holds the last lane of a segment, and above it the bits that number the segments.
inline u32 shuffle(u32 kind, u32 value, u32 operand, u32 limits, u32 mask, bool &is_within) {
    const int own = lane(), distance = operand & 31, segment = limits >> 8 & 31;
    const int first = own & segment, last = first | (limits & 31 & ~segment);
    const int source = kind == 2   ? first | (distance & ~segment)
                       : kind == 3 ? own - distance
                       : kind == 4 ? own + distance
                                   : own ^ distance;
    is_within = kind == 3 ? source >= last : source <= last;
    return __lockstep_warp_meet(kind, mask, value, is_within ? source : own);
}

template <class T> u32 matches(T value, u32 mask) {
    const u32 members = __lockstep_warp_meet(1, mask, 1, 0);
    u32 found = 0;
    for (u32 other = 0; other < 32; other++) {
        const u32 source = members >> other & 1 ? other : lane();
        u64 theirs = __lockstep_warp_meet(2, mask, value, source);
        if constexpr (sizeof(T) == 8)
            theirs |= u64(__lockstep_warp_meet(2, mask, value >> 32, source)) << 32;
        found |= u32(theirs == value) << other;
    }
    return found & members;
}

// The order of an access that is not atomic.
constexpr int plain = -1;

// A GPU moves 16 bytes in one piece, and look-back scans rely on that.
inline u32 *version_of(const char *address) {
    return &__lockstep_cuda_versions[u64(address) / 16 % 64];
}

template <int Order, class Pack> void load(const char *address, Pack &to) {
    if constexpr (Order == plain) {
        to = *(const Pack *)address;
    } else if constexpr (sizeof to <= 8) {
        to = __builtin_bit_cast(Pack, __atomic_load_n((const part<Pack, 1> *)address, Order));
    } else {
        pack<u64, 2> words;
        u32 before;
        do {
            before = __atomic_load_n(version_of(address), __ATOMIC_ACQUIRE);
            words.item[0] = __atomic_load_n((const u64 *)address, __ATOMIC_ACQUIRE);
            words.item[1] = __atomic_load_n((const u64 *)address + 1, __ATOMIC_ACQUIRE);
        } while (before & 1 || before != __atomic_load_n(version_of(address), __ATOMIC_RELAXED));
        to = __builtin_bit_cast(Pack, words);
    }
}

template <int Order, class Pack> void store(char *address, const Pack &from) {
    if constexpr (Order == plain) {
        *(Pack *)address = from;
    } else if constexpr (sizeof from <= 8) {
        __atomic_store_n((part<Pack, 1> *)address, __builtin_bit_cast(part<Pack, 1>, from), Order);
    } else {
        while (__atomic_fetch_or(version_of(address), 1, __ATOMIC_ACQUIRE) & 1) {
        }
        const auto words = __builtin_bit_cast(pack<u64, 2>, from);
        __atomic_store_n((u64 *)address, words.item[0], __ATOMIC_RELEASE);
        __atomic_store_n((u64 *)address + 1, words.item[1], __ATOMIC_RELEASE);
        __atomic_fetch_add(version_of(address), 1, __ATOMIC_RELEASE);
    }
}
