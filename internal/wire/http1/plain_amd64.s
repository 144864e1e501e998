//go:build !purego

#include "textflag.h"

// Only SSE2 is used, which every amd64 processor has.

#define SIXTEEN(name, eight) \
	DATA name<>+0(SB)/8, $eight; \
	DATA name<>+8(SB)/8, $eight; \
	GLOBL name<>(SB), RODATA|NOPTR, $16

SIXTEEN(lowerCase, 0x2020202020202020)
SIXTEEN(aToLowest, 0x1f1f1f1f1f1f1f1f) // added to 'a', gives -128
SIXTEEN(movedZ, 0x9999999999999999)    // what that makes of 'z'
SIXTEEN(dashes, 0x2d2d2d2d2d2d2d2d)
SIXTEEN(ones, 0x0101010101010101)
SIXTEEN(movedSpace, 0x2121212121212121)

// func findPlainLines(in []byte, pos int, lines *plainLines) int
TEXT ·findPlainLines(SB), NOSPLIT, $0-48
	MOVQ in_base+0(FP), SI
	MOVQ in_len+8(FP), R8
	MOVQ in_cap+16(FP), R9
	MOVQ pos+24(FP), AX    // the start of the line, and later its end
	MOVQ lines+32(FP), DI
	XORL BX, BX            // lines found
	SUBQ $3, R8            // the last offset at which a value may end
	SUBQ $17, R9           // sixteen bytes, and one more if a colon is the last of them
	CMPQ R9, R8
	CMOVQGT R8, R9         // the last offset at which a load may start

	MOVOU lowerCase<>(SB), X2
	MOVOU aToLowest<>(SB), X3
	MOVOU movedZ<>(SB), X4
	MOVOU dashes<>(SB), X5
	MOVOU ones<>(SB), X6
	MOVOU movedSpace<>(SB), X7

line:
	LEAQ -16(AX), CX       // becomes the colon

name:
	ADDQ $16, CX
	CMPQ CX, R9
	JGT  done
	MOVOU (SI)(CX*1), X0
	MOVO X0, X1
	POR  X2, X1
	PADDB X3, X1
	PCMPGTB X4, X1         // not a letter
	PCMPEQB X5, X0
	PANDN X1, X0           // nor a dash
	PMOVMSKB X0, DX
	BSFL DX, DX
	JEQ  name

	ADDQ DX, CX
	CMPW (SI)(CX*1), $0x203a // ": "
	JNE  digit
	CMPQ CX, AX
	JEQ  done              // no name
	LEAQ 2(CX), AX
	CMPQ AX, R8
	JGT  done
	CMPB (SI)(AX*1), $0x20
	JEQ  done
	SUBQ $16, AX

value:
	ADDQ $16, AX
	CMPQ AX, R9
	JGT  done
	MOVOU (SI)(AX*1), X0
	PADDB X6, X0           // DEL and all above it turn negative, or zero
	MOVO X7, X1
	PCMPGTB X0, X1         // not printable
	PMOVMSKB X1, DX
	BSFL DX, DX
	JEQ  value

	ADDQ DX, AX
	CMPQ AX, R8
	JGT  done
	CMPW (SI)(AX*1), $0x0a0d // CRLF
	JNE  done
	CMPB -1(SI)(AX*1), $0x20
	JEQ  done

	MOVW CX, 0(DI)(BX*4)
	MOVW AX, 2(DI)(BX*4)
	ADDQ $2, AX
	INCL BX
	CMPL BX, $48
	JLT  line

	JMP  done

digit:                     // rare in a name, so it is passed over here, one at a time
	MOVBLZX (SI)(CX*1), DX
	SUBQ $15, CX
	SUBL $0x30, DX
	CMPL DX, $9
	JLS  name

done:
	MOVQ BX, ret+40(FP)
	RET
