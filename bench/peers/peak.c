// Measures one core's limit on float64 multiply-adds, with WIDTH to an instruction.
// It prints the line that README.md describes, with the seconds for one multiply-add.
//
// build: gcc -O2 -march=native -ffp-contract=fast -fno-tree-vectorize -DWIDTH=4 peak.c -o peak
#include <stdio.h>
#include <time.h>

#if WIDTH == 1
typedef double V;
#else
typedef double V __attribute__((vector_size(8 * WIDTH)));
#endif

// Twelve independent chains hide the latency, and fit in 16 registers.
enum { CHAINS = 12, ROUNDS = 10000000, TRIALS = 10 };
#define EACH_CHAIN _Pragma("GCC unroll 12") for (int k = 0; k < CHAINS; k++)

static volatile V opaque; // keeps the compiler from working the loop out

int main(void) {
  double best = 1e9;
  for (int trial = 0; trial < TRIALS; trial++) {
    clock_t start = clock();
    V a = opaque + .5, b = opaque + 1., x[CHAINS];
    EACH_CHAIN x[k] = opaque;
    for (int i = 0; i < ROUNDS; i++) {
      EACH_CHAIN x[k] = x[k] * a + b;
    }
    EACH_CHAIN opaque = x[k] - x[0];
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    if (seconds < best) best = seconds;
  }
  printf("{\"name\": \"peak\", \"seconds\": %.6g}\n", best / ROUNDS / CHAINS / WIDTH);
}
