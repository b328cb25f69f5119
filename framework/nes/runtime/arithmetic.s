; SPDX-License-Identifier: MIT-0
; The operators that the 6502 lacks. Results wrap at 256.

.segment "BSS"
arithmetic_left:        .res 1
arithmetic_right:       .res 1

.segment "CODE"
; Shift and add, stopping as soon as the multiplier has no bits left.
; In: arithmetic_left, arithmetic_right.  Out: A = their product.  Changes: both.
.proc multiply
        lda #0
        beq @bit
@add:   clc
        adc arithmetic_left
@double:
        asl arithmetic_left
@bit:   lsr arithmetic_right
        bcs @add
        bne @double
        rts
.endproc

; Long division. Every step "fits" a divisor of 0, which gives 255 and leaves the dividend over.
; In: arithmetic_left, arithmetic_right.  Out: A = the remainder, arithmetic_left = the quotient.
; Changes: X.
.proc remainder
        lda #0
        ldx #8
        asl arithmetic_left
@bit:   rol a
        cmp arithmetic_right
        bcc @short
        sbc arithmetic_right
@short: rol arithmetic_left
        dex
        bne @bit
        rts
.endproc

; In: arithmetic_left, arithmetic_right.  Out: A = the quotient.  Changes: X.
.proc divide
        jsr remainder
        lda arithmetic_left
        rts
.endproc

; The shifts use no memory, so a service may interrupt one with another. They stop once the
; value is 0, which takes eight steps at most.
; In: A, X = the amount.  Out: A.  Changes: X.
.proc shift_left
        inx
@step:  dex
        beq @done
        asl a
        bne @step
@done:  rts
.endproc

; In: A, X = the amount.  Out: A.  Changes: X.
.proc shift_right
        inx
@step:  dex
        beq @done
        lsr a
        bne @step
@done:  rts
.endproc
