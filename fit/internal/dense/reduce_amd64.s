//go:build !purego

#include "textflag.h"

// The row operation of reducePortable, on 16 columns at a time and then on the
// last 12, 8 or 4. Multiplications and subtractions are not fused.

#define ZERO(sum) VXORPD sum, sum, sum
#define REWIND MOVQ R8, AX; MOVQ R9, BX; MOVQ R12, DX; TESTQ DX, DX
#define TERM(offset, sum) VMULPD offset(BX), Y8, Y9; VSUBPD Y9, sum, sum
#define ADVANCE ADDQ R10, AX; ADDQ R11, BX; DECQ DX
#define STORE(offset, sum) VMULPD Y10, sum, sum; VMOVUPD sum, offset(DI)

// func reduceAVX(dst, from, x, b *float64, incx, ldb, k, n int, scale float64)
TEXT ·reduceAVX(SB), NOSPLIT, $0-72
	MOVQ dst+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ x+16(FP), R8
	MOVQ b+24(FP), R9
	MOVQ incx+32(FP), R10
	MOVQ ldb+40(FP), R11
	MOVQ k+48(FP), R12
	MOVQ n+56(FP), CX
	VBROADCASTSD scale+64(FP), Y10
	SHLQ $3, R10
	SHLQ $3, R11

sixteen:
	CMPQ CX, $16
	JLT  twelve
	ZERO(Y0)
	ZERO(Y1)
	ZERO(Y2)
	ZERO(Y3)
	TESTQ SI, SI
	JZ   sixteenStart
	VMOVUPD 0(SI), Y0
	VMOVUPD 32(SI), Y1
	VMOVUPD 64(SI), Y2
	VMOVUPD 96(SI), Y3
	ADDQ $128, SI

sixteenStart:
	REWIND
	JZ sixteenStore

sixteenTerm:
	VBROADCASTSD (AX), Y8
	TERM(0, Y0)
	TERM(32, Y1)
	TERM(64, Y2)
	TERM(96, Y3)
	ADVANCE
	JNZ sixteenTerm

sixteenStore:
	STORE(0, Y0)
	STORE(32, Y1)
	STORE(64, Y2)
	STORE(96, Y3)
	ADDQ $128, DI
	ADDQ $128, R9
	SUBQ $16, CX
	JMP  sixteen

twelve:
	CMPQ CX, $12
	JLT  eight
	ZERO(Y0)
	ZERO(Y1)
	ZERO(Y2)
	TESTQ SI, SI
	JZ   twelveStart
	VMOVUPD 0(SI), Y0
	VMOVUPD 32(SI), Y1
	VMOVUPD 64(SI), Y2
	ADDQ $96, SI

twelveStart:
	REWIND
	JZ twelveStore

twelveTerm:
	VBROADCASTSD (AX), Y8
	TERM(0, Y0)
	TERM(32, Y1)
	TERM(64, Y2)
	ADVANCE
	JNZ twelveTerm

twelveStore:
	STORE(0, Y0)
	STORE(32, Y1)
	STORE(64, Y2)
	ADDQ $96, DI
	ADDQ $96, R9
	SUBQ $12, CX
	JMP  done

eight:
	CMPQ CX, $8
	JLT  four
	ZERO(Y0)
	ZERO(Y1)
	TESTQ SI, SI
	JZ   eightStart
	VMOVUPD 0(SI), Y0
	VMOVUPD 32(SI), Y1
	ADDQ $64, SI

eightStart:
	REWIND
	JZ eightStore

eightTerm:
	VBROADCASTSD (AX), Y8
	TERM(0, Y0)
	TERM(32, Y1)
	ADVANCE
	JNZ eightTerm

eightStore:
	STORE(0, Y0)
	STORE(32, Y1)
	ADDQ $64, DI
	ADDQ $64, R9
	SUBQ $8, CX
	JMP  done

four:
	CMPQ CX, $4
	JLT  done
	ZERO(Y0)
	TESTQ SI, SI
	JZ   fourStart
	VMOVUPD 0(SI), Y0
	ADDQ $32, SI

fourStart:
	REWIND
	JZ fourStore

fourTerm:
	VBROADCASTSD (AX), Y8
	TERM(0, Y0)
	ADVANCE
	JNZ fourTerm

fourStore:
	STORE(0, Y0)
	ADDQ $32, DI
	ADDQ $32, R9
	SUBQ $4, CX
	JMP  done

done:
	VZEROUPPER
	RET
