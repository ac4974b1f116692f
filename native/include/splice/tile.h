// Matrices that a warp holds in registers. A tile is plain 32-bit words; its type says what they mean.
#pragma once

#include "numbers.h"
#include "target.h"
#include "warp.h"

namespace splice {

// One lane's share of a matrix of T. Elements fill each word from its low bits.
template <class T, class L> struct Tile {
    using Element = T;
    using Layout = L;
    static constexpr Bases bases = table<L, bits_of<T>>;
    static constexpr int rows = bases.last().row + 1, columns = bases.last().column + 1;
    static constexpr int elements = 1 << bases.elements.count;
    static constexpr int words = elements * bits_of<T> / 32;

    u32 word[words];

    // Where this lane's element lies in the matrix.
    static SPLICE_INLINE Position position(int element) {
        constexpr Bases layout = bases;
        return layout.lanes.position(lane()) | layout.elements.position(element);
    }

    SPLICE_INLINE auto get(int element) const { return bit_cast<Array<T, elements>>(*this)[element]; }

    template <Same<T> Value> SPLICE_INLINE void set(int element, Value value) {
        auto all = bit_cast<Array<T, elements>>(*this);
        all[element] = value;
        *this = bit_cast<Tile>(all);
    }
};

// The operands of `mma.mMn8kK`, with words in the order of the instruction's registers. C is a TileD too.
template <class T, int M, int K> using TileA = Tile<T, PtxA<M, K>>;
template <class T, int K> using TileB = Tile<T, PtxB<K>>;
template <class T, int M = 16> using TileD = Tile<T, PtxD<M>>;

// What one word of a tile is to arithmetic: a pair of 16-bit floats, or one 32-bit number.
template <class T> using Word = Select<bits_of<T> == 32, T, Pair<T>>;

template <class TileT> SPLICE_INLINE TileT filled(typename TileT::Element value) {
    Array<typename TileT::Element, TileT::elements> all;
    SPLICE_FOR(i, TileT::elements) all[i] = value;
    return bit_cast<TileT>(all);
}

// The same tile, computed by this point; no instruction is moved across it. In long straight code the compiler starts
// many things at once and runs out of registers, and this is how to tell it where one ends. It costs no instruction.
template <class T, class L> SPLICE_INLINE Tile<T, L> settled(Tile<T, L> tile) {
    auto words = bit_cast<Vector<u32, Tile<T, L>::words>>(tile);
    asm volatile("" : "+v"(words));
    __builtin_amdgcn_sched_barrier(0);
    return bit_cast<Tile<T, L>>(words);
}

// Applies a function to the same word of each tile.
template <class F, class T, class L, Same<Tile<T, L>>... More>
SPLICE_INLINE Tile<T, L> map(F function, Tile<T, L> tile, More... more) {
    SPLICE_FOR(i, (Tile<T, L>::words)) {
        const Word<T> result = function(bit_cast<Word<T>>(tile.word[i]), bit_cast<Word<T>>(more.word[i])...);
        tile.word[i] = bit_cast<u32>(result);
    }
    return tile;
}

#define SPLICE_ELEMENTWISE(op)                                                                  \
    template <class T, class L> SPLICE_INLINE Tile<T, L> operator op(Tile<T, L> a, Tile<T, L> b) { \
        return map([](Word<T> x, Word<T> y) { return x op y; }, a, b);                          \
    }
SPLICE_ELEMENTWISE(+) SPLICE_ELEMENTWISE(-) SPLICE_ELEMENTWISE(*)
#undef SPLICE_ELEMENTWISE

// Each element as `cvt` gives it, in the lane where it was. An accumulator's layout keeps its name.
template <class To, class T, class L> SPLICE_INLINE auto convert(Tile<T, L> tile) {
    constexpr int pairs = Tile<T, L>::elements / 2;
    constexpr bool named = OneOf<L, PtxD<8>, PtxD<16>, UnitD> && bits_of<To> >= 16;
    const auto from = bit_cast<Array<Pair<T>, pairs>>(tile);
    Array<Pair<To>, pairs> to;
    SPLICE_FOR(i, pairs) to[i] = convert<To>(from[i]);
    return bit_cast<Tile<To, Select<named, L, Linear<Tile<T, L>::bases>>>>(to);
}

}  // namespace splice
