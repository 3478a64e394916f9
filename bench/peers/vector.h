// The vector operations of yardstick.c, for AVX-512 or else for AVX2 with FMA.
// V holds a double for each of LANES replicates, and I a 64-bit word for each.
// Plain arithmetic is written with the compiler's operators on vectors.
#include <immintrin.h>
#include <math.h>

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

// polynomial evaluates n coefficients, highest degree first.
INLINE V polynomial(V x, int n, const double *c) {
  V p = S(c[0]);
  UNROLL for (int i = 1; i < n; i++) p = FMA(p, x, S(c[i]));
  return p;
}

// unit makes the top 52 bits into a uniform on [1, 2).
INLINE V unit(I bits) { return (V)(shift_right(bits, 12) | (I)S(1)); }

// The two halves of Box and Muller's method, each good to about 1e-15:
//   minus_two_log(u)            the squared radius, for u in (0, 1]
//   turn(radius, bits, x, y)    the point of that radius at a uniform angle
#ifdef __AVX512F__

// A table of 16 fits in two registers, and leaves short polynomials.
static double inverses[16], logs[16], sines[16], cosines[16];

static void fill_tables(void) {
  for (int k = 0; k < 16; k++) {
    inverses[k] = 1 / (1 + (k + .5) / 16);
    logs[k] = 2 * log(inverses[k]);
    sines[k] = sin(k * M_PI / 16);
    cosines[k] = cos(k * M_PI / 16);
  }
}

INLINE V look_up(const double *table, I i) {
  return _mm512_permutex2var_pd(_mm512_loadu_pd(table), i, _mm512_loadu_pd(table + 8));
}

INLINE V minus_two_log(V u) {
  static const double c[] = {-2. / 9, 2. / 8, -2. / 7, 2. / 6, -2. / 5, 2. / 4, -2. / 3, 1, -2};
  V e = _mm512_getexp_pd(u), m = _mm512_getmant_pd(u, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero);
  I k = shift_right((I)m, 48);
  V r = FMS(m, look_up(inverses, k), S(1));
  return _mm512_abs_pd(FMA(polynomial(r, 9, c), r, FMA(e, S(-2 * M_LN2), look_up(logs, k))));
}

// Bits 0 to 3 pick a sixteenth of a half turn, and bit 4 the half.
INLINE void turn(V radius, I bits, V *x, V *y) {
  static const double odd[] = {1. / 362880, -1. / 5040, 1. / 120, -1. / 6};
  static const double even[] = {1. / 40320, -1. / 720, 1. / 24, -.5, 1};
  V a = FMA(unit(bits), S(M_PI / 16), S(-1.5 * M_PI / 16)), q = a * a;
  V sine = FMA(polynomial(q, 4, odd), q * a, a), cosine = polynomial(q, 5, even);
  radius = (V)_mm512_ternarylogic_epi64((I)radius, shift_left(bits, 59), (I)S(-0.), 0x78);
  V c = look_up(cosines, bits) * radius, s = look_up(sines, bits) * radius;
  *x = FMS(c, cosine, s * sine);
  *y = FMA(s, cosine, c * sine);
}

#else

// AVX2 cannot look a table up in registers, so it has longer polynomials. They
// are split into even and odd terms where one chain would be too slow.
static void fill_tables(void) {}

// With u = 2^e m and m near 1, log m = 2 atanh((m - 1) / (m + 1)).
INLINE V minus_two_log(V u) {
  static const double even[] = {-4. / 17, -4. / 13, -4. / 9, -4. / 5, -4};
  static const double odd[] = {-4. / 15, -4. / 11, -4. / 7, -4. / 3};
  I minus_e = shift_right((I)S(M_SQRT2) - (I)u, 52);
  V m = (V)((I)u + shift_left(minus_e, 52));
  V s = (m - S(1)) / (m + S(1)), q = s * s, q2 = q * q;
  V whole = (V)(minus_e | (I)S(0x1p52)) - S(0x1p52);
  return FMA(FMA(polynomial(q2, 4, odd), q, polynomial(q2, 5, even)), s, whole * S(2 * M_LN2));
}

// The angle is within an eighth of a turn of zero. Bit 4 adds a half turn, and
// bit 3 swaps the coordinates.
INLINE void turn(V radius, I bits, V *x, V *y) {
  static const double odd[] = {-1. / 1307674368000, 1. / 6227020800, -1. / 39916800, 1. / 362880,
                               -1. / 5040,          1. / 120,        -1. / 6,        1};
  static const double even[] = {-1. / 87178291200, 1. / 479001600, -1. / 3628800, 1. / 40320,
                                -1. / 720,         1. / 24,        -.5,           1};
  V a = FMA(unit(bits), S(M_PI / 2), S(-1.5 * M_PI / 2)), q = a * a;
  radius = (V)((I)radius ^ (shift_left(bits, 59) & (I)S(-0.)));
  V s = polynomial(q, 8, odd) * (a * radius), c = polynomial(q, 8, even) * radius;
  V swap = (V)shift_left(bits, 60);
  *x = _mm256_blendv_pd(c, s, swap);
  *y = _mm256_blendv_pd(s, c, swap);
}

#endif
