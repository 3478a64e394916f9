// The vector operations of yardstick.c, for AVX-512 or else for AVX2 with FMA.
// V holds a double for each of LANES replicates, and I a 64-bit word for each.
// Plain arithmetic is written with the compiler's operators on vectors.
#include <immintrin.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 18")

#ifdef __AVX512F__

#define INSTRUCTIONS "AVX-512"
#define OP(name) _mm512_##name
typedef __m512d V;
typedef __m512i I;
typedef __mmask8 Mask;
enum { LANES = 8, BLOCK = 5 }; // BLOCK² sums and their operands fit in 32 registers

#define rotate _mm512_rol_epi64
INLINE I xor3(I a, I b, I c) { return _mm512_ternarylogic_epi64(a, b, c, 0x96); }
INLINE Mask at_most(V a, V b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
INLINE V masked(Mask m, V a) { return _mm512_maskz_mov_pd(m, a); }
INLINE V masked_add(Mask m, V a, V b) { return _mm512_mask_add_pd(a, m, a, b); }

#elif defined(__AVX2__) && defined(__FMA__)

#define INSTRUCTIONS "AVX2"
#define OP(name) _mm256_##name
typedef __m256d V;
typedef __m256i I;
typedef __m256d Mask;
enum { LANES = 4, BLOCK = 3 }; // BLOCK² sums and their operands fit in 16 registers

INLINE I rotate(I a, int k) { return _mm256_slli_epi64(a, k) | _mm256_srli_epi64(a, 64 - k); }
INLINE I xor3(I a, I b, I c) { return a ^ b ^ c; }
INLINE Mask at_most(V a, V b) { return _mm256_cmp_pd(a, b, _CMP_LE_OQ); }
INLINE V masked(Mask m, V a) { return _mm256_and_pd(m, a); }
INLINE V masked_add(Mask m, V a, V b) { return a + masked(m, b); }

#else
#error "yardstick needs AVX-512, or AVX2 and FMA"
#endif

#define S OP(set1_pd)
#define FMA OP(fmadd_pd)
#define FMS OP(fmsub_pd)   // a b - c
#define FNMA OP(fnmadd_pd) // c - a b
#define shift_left OP(slli_epi64)
#define shift_right OP(srli_epi64)
