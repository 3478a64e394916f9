// The standard normals of yardstick.c, by Box and Muller's method, good to about 1e-15.
// After fill_tables(), normals(state, z, count) fills z, where 8 divides count.
#include <math.h>
#include <string.h>

#include "vector.h"

// next is xoshiro256++ in each lane.
INLINE I next(I s[4]) {
  I r = OP(add_epi64)(rotate(OP(add_epi64)(s[0], s[3]), 23), s[0]), t = shift_left(s[1], 17);
  I s3 = s[3] ^ s[1], s1 = xor3(s[1], s[2], s[0]);
  s[2] = xor3(s[2], s[0], t);
  s[0] ^= s3;
  s[1] = s1;
  s[3] = rotate(s3, 45);
  return r;
}

// unit makes the top 52 bits into a uniform on [1, 2).
INLINE V unit(I bits) { return (V)(shift_right(bits, 12) | (I)S(1)); }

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

// polynomial evaluates n coefficients, highest degree first.
INLINE V polynomial(V x, int n, const double *c) {
  V p = S(c[0]);
  UNROLL for (int i = 1; i < n; i++) p = FMA(p, x, S(c[i]));
  return p;
}

INLINE V minus_two_log(V u) {
  static const double c[] = {-2. / 9, 2. / 8, -2. / 7, 2. / 6, -2. / 5, 2. / 4, -2. / 3, 1, -2};
  V e = _mm512_getexp_pd(u), m = _mm512_getmant_pd(u, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero);
  I k = shift_right((I)m, 48);
  V r = FMS(m, look_up(inverses, k), S(1));
  return _mm512_abs_pd(FMA(polynomial(r, 9, c), r, FMA(e, S(-2 * M_LN2), look_up(logs, k))));
}

// turn gives the point of that radius at a uniform angle. Bits 0 to 3 pick a
// sixteenth of a half turn, and bit 4 the half.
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

// Two passes keep each loop's dependency chain short.
static void normals(I state[4], V *z, int count) {
  I s[4] = {state[0], state[1], state[2], state[3]};
  for (int i = 0; i < count; i += 2) {
    z[i] = minus_two_log(S(2) - unit(next(s)));
    z[i + 1] = (V)next(s);
  }
  for (int i = 0; i < count; i += 2) turn(OP(sqrt_pd)(z[i]), (I)z[i + 1], &z[i], &z[i + 1]);
  memcpy(state, s, sizeof s);
}

#else

// AVX2 cannot look a table up in registers, so it has longer polynomials. Each
// statement works on several vectors, or their latency would set the pace.
static void fill_tables(void) {}

enum { WAYS = 4 };
#define EACH UNROLL for (int w = 0; w < WAYS; w++)

// polynomial evaluates n coefficients, highest degree first.
INLINE void polynomial(V p[WAYS], const V x[WAYS], int n, const double *c) {
  EACH p[w] = S(c[0]);
  UNROLL for (int i = 1; i < n; i++) {
    EACH p[w] = FMA(p[w], x[w], S(c[i]));
  }
}

// minus_two_log replaces each u in (0, 1]. With u = 2^e m and m near 1,
// log m = 2 atanh((m - 1) / (m + 1)).
INLINE void minus_two_log(V u[WAYS]) {
  static const double c[] = {-4. / 17, -4. / 15, -4. / 13, -4. / 11, -4. / 9,
                             -4. / 7,  -4. / 5,  -4. / 3,  -4};
  V s[WAYS], q[WAYS], p[WAYS], whole[WAYS];
  EACH {
    I minus_e = shift_right((I)S(M_SQRT2) - (I)u[w], 52);
    V m = (V)((I)u[w] + shift_left(minus_e, 52));
    s[w] = (m - S(1)) / (m + S(1));
    whole[w] = ((V)(minus_e | (I)S(0x1p52)) - S(0x1p52)) * S(2 * M_LN2);
  }
  EACH q[w] = s[w] * s[w];
  polynomial(p, q, 9, c);
  EACH u[w] = FMA(p[w], s[w], whole[w]);
}

// turn takes squared radii in x and random bits in y, and leaves points of those radii at
// uniform angles. The angle starts within an eighth of a turn of zero. Bit 4 adds a half
// turn, and bit 3 swaps the coordinates.
INLINE void turn(V x[WAYS], V y[WAYS]) {
  static const double odd[] = {-1. / 1307674368000, 1. / 6227020800, -1. / 39916800, 1. / 362880,
                               -1. / 5040,          1. / 120,        -1. / 6,        1};
  static const double even[] = {-1. / 87178291200, 1. / 479001600, -1. / 3628800, 1. / 40320,
                                -1. / 720,         1. / 24,        -.5,           1};
  V radius[WAYS], a[WAYS], q[WAYS], sine[WAYS], cosine[WAYS];
  EACH radius[w] = (V)((I)OP(sqrt_pd)(x[w]) ^ (shift_left((I)y[w], 59) & (I)S(-0.)));
  EACH a[w] = FMA(unit((I)y[w]), S(M_PI / 2), S(-1.5 * M_PI / 2));
  EACH q[w] = a[w] * a[w];
  polynomial(sine, q, 8, odd);
  polynomial(cosine, q, 8, even);
  EACH {
    V s = sine[w] * a[w] * radius[w], c = cosine[w] * radius[w], swap = (V)shift_left((I)y[w], 60);
    x[w] = _mm256_blendv_pd(c, s, swap);
    y[w] = _mm256_blendv_pd(s, c, swap);
  }
}

static void normals(I state[4], V *z, int count) {
  I s[4] = {state[0], state[1], state[2], state[3]};
  V *x = z, *y = z + count / 2;
  for (int i = 0; i < count / 2; i++) {
    x[i] = S(2) - unit(next(s));
    y[i] = (V)next(s);
  }
  for (int i = 0; i < count / 2; i += WAYS) minus_two_log(x + i);
  for (int i = 0; i < count / 2; i += WAYS) turn(x + i, y + i);
  memcpy(state, s, sizeof s);
}

#endif
