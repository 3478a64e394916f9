//go:build !purego

#include "textflag.h"

// The row operation on four rows, 8 columns at a time and then on the last 4.
// Each element of b is loaded once for all the rows. With fewer rows, the last
// is repeated: its copies load, compute and store the same values.

#define ROWS(step, second, third, fourth) \
	XORQ second, second; CMPQ DX, $1; CMOVQGT step, second; \
	MOVQ second, third; LEAQ (second)(step*1), AX; CMPQ DX, $2; CMOVQGT AX, third; \
	MOVQ third, fourth; LEAQ (third)(step*1), AX; CMPQ DX, $3; CMOVQGT AX, fourth
#define ZERO(a, b, c, d) VXORPD a, a, a; VXORPD b, b, b; VXORPD c, c, c; VXORPD d, d, d
#define LOAD(at, a, b, c, d) VMOVUPD at(DI), a; VMOVUPD at(DI)(R8*8), b; VMOVUPD at(DI)(R9*8), c; VMOVUPD at(DI)(R10*8), d
#define PUT(sum, to) VMULPD Y15, sum, sum; VMOVUPD sum, to
#define STORE(at, a, b, c, d) PUT(a, at(DI)); PUT(b, at(DI)(R8*8)); PUT(c, at(DI)(R9*8)); PUT(d, at(DI)(R10*8))
#define REWIND MOVQ x+8(FP), AX; MOVQ SI, BX; MOVQ k+64(FP), DX
#define ONE(x, sum) VBROADCASTSD x, Y10; VMULPD Y8, Y10, Y11; VSUBPD Y11, sum, sum
#define TWO(x, left, right) ONE(x, left); VMULPD Y9, Y10, Y12; VSUBPD Y12, right, right
#define ADVANCE LEAQ (AX)(R14*8), AX; LEAQ (BX)(R15*8), BX; DECQ DX

// func tileAVX(dst, x, b *float64, ldd, ldx, incx, ldb, rows, k, n int, scale float64)
TEXT ·tileAVX(SB), NOSPLIT, $0-88
	MOVQ rows+56(FP), DX
	MOVQ ldd+24(FP), BX
	ROWS(BX, R8, R9, R10)
	MOVQ ldx+32(FP), BX
	ROWS(BX, R11, R12, R13)
	MOVQ dst+0(FP), DI
	MOVQ b+16(FP), SI
	MOVQ incx+40(FP), R14
	MOVQ ldb+48(FP), R15
	MOVQ n+72(FP), CX
	VBROADCASTSD scale+80(FP), Y15

columns:
	REWIND
	ZERO(Y0, Y1, Y2, Y3)
	CMPQ CX, $8
	JLT  four
	ZERO(Y4, Y5, Y6, Y7)
	CMPQ scale+80(FP), $0
	JLT  eightTerm
	LOAD(0, Y0, Y1, Y2, Y3)
	LOAD(32, Y4, Y5, Y6, Y7)

eightTerm:
	VMOVUPD (BX), Y8
	VMOVUPD 32(BX), Y9
	TWO((AX), Y0, Y4)
	TWO((AX)(R11*8), Y1, Y5)
	TWO((AX)(R12*8), Y2, Y6)
	TWO((AX)(R13*8), Y3, Y7)
	ADVANCE
	JNZ  eightTerm
	STORE(0, Y0, Y1, Y2, Y3)
	STORE(32, Y4, Y5, Y6, Y7)
	ADDQ $64, DI
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ  columns
	VZEROUPPER
	RET

four:
	CMPQ scale+80(FP), $0
	JLT  fourTerm
	LOAD(0, Y0, Y1, Y2, Y3)

fourTerm:
	VMOVUPD (BX), Y8
	ONE((AX), Y0)
	ONE((AX)(R11*8), Y1)
	ONE((AX)(R12*8), Y2)
	ONE((AX)(R13*8), Y3)
	ADVANCE
	JNZ fourTerm
	STORE(0, Y0, Y1, Y2, Y3)
	VZEROUPPER
	RET
