; SPDX-License-Identifier: MIT-0
; The operators that the 6502 lacks, on unsigned numbers. A result wraps where it does not fit.
; "Left" and "right" are the operands: a byte each, or a word with the `_high` byte.

.segment "BSS"
arithmetic_left:        .res 1
arithmetic_left_high:   .res 1
arithmetic_right:       .res 1
arithmetic_right_high:  .res 1
arithmetic_rest_high:   .res 1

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

; The sum moves right, into the bits that the multiplier leaves.
; In: left and right, bytes.  Out: A = the product's high byte, arithmetic_left = its low byte.
; Changes: X.
.proc multiply_bytes
        lda #0
        ldx #8
        lsr arithmetic_left
@bit:   bcc @shift
        clc
        adc arithmetic_right
@shift: ror a
        ror arithmetic_left
        dex
        bne @bit
        rts
.endproc

; A negative byte, read as unsigned, is 256 too large. That adds the other operand to the high byte.
; In: Y and right, signed bytes.  Out: A = the product's high byte, arithmetic_left = its low byte.
; Changes: X, arithmetic_left_high.
.proc multiply_signed
        sty arithmetic_left
        jsr multiply_bytes
        cpy #$80
        bcc @right
        sbc arithmetic_right
@right: ldx arithmetic_right
        bpl @done
        sty arithmetic_left_high
        sec
        sbc arithmetic_left_high
@done:  rts
.endproc

; As `multiply` does, so it is quicker if left is small.
; In: left, a byte; right, a word.  Out: X = the product's low byte, Y = the next.  Changes: A, both.
.proc multiply_byte_by_word
        ldy #0
        jmp add_product
.endproc

; Left's high byte can only reach the product's, so that part takes work on bytes alone.
; In: left and right, words.  Out: X = the product's low byte, Y = the next.
; Changes: A, both, arithmetic_rest_high.
.proc multiply_words
        lda arithmetic_right
        sta arithmetic_rest_high
        lda #0
        beq @bit
@add:   clc
        adc arithmetic_rest_high
@double:
        asl arithmetic_rest_high
@bit:   lsr arithmetic_left_high
        bcs @add
        bne @double
        tay
        jmp add_product
.endproc

; As `multiply_byte_by_word`, but Y is added to the product's high byte.
.proc add_product
        ldx #0
        beq @bit
@add:   clc
        txa
        adc arithmetic_right
        tax
        tya
        adc arithmetic_right_high
        tay
@double:
        asl arithmetic_right
        rol arithmetic_right_high
@bit:   lsr arithmetic_left
        bcs @add
        bne @double
        rts
.endproc

; Long division. Every step "fits" a divisor of 0, which gives 255 and leaves the dividend over.
; In: arithmetic_left, arithmetic_right.  Out: A = the remainder, arithmetic_left = the quotient.
; Changes: X.
.proc divide_bytes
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

; A byte at a time, as on paper. A high byte below the divisor is all remainder, which saves half.
; In: left, a word; right, a byte that is not 0.  Out: A = the remainder, left = the quotient.
; Changes: X.
.proc divide_word_by_byte
        lda arithmetic_left_high
        ldx #0
        cmp arithmetic_right
        bcs @high
        stx arithmetic_left_high
        bcc @low
@high:  txa
        ldx #8
        asl arithmetic_left_high
@upper: rol a
        cmp arithmetic_right
        bcc @small
        sbc arithmetic_right
@small: rol arithmetic_left_high
        dex
        bne @upper
@low:   ldx #8
        asl arithmetic_left
@lower: rol a
        bcs @fits               ; with a ninth bit, it is above any divisor
        cmp arithmetic_right
        bcc @short
@fits:  sbc arithmetic_right
        sec
@short: rol arithmetic_left
        dex
        bne @lower
        rts
.endproc

; Only a divisor of one byte can give the quotient a high byte, so that half needs no wide sums.
; A divisor of 0 gives 65535, and leaves the dividend over.
; In: left and right, words.  Out: left = the quotient; A and arithmetic_rest_high = the remainder.
; Changes: X, Y.
.proc divide_words
        lda #0
        sta arithmetic_rest_high
        ldx arithmetic_right_high
        beq @high
        ldy arithmetic_left_high
        sta arithmetic_left_high
        tya
        jmp @low
@high:  ldx #8
        asl arithmetic_left_high
@upper: rol a
        cmp arithmetic_right
        bcc @small
        sbc arithmetic_right
@small: rol arithmetic_left_high
        dex
        bne @upper
@low:   ldx #8
        asl arithmetic_left
@lower: rol a
        rol arithmetic_rest_high
        ldy arithmetic_rest_high
        cpy arithmetic_right_high
        bcc @short
        bne @fits
        cmp arithmetic_right
        bcc @short
@fits:  sbc arithmetic_right
        tay
        lda arithmetic_rest_high
        sbc arithmetic_right_high
        sta arithmetic_rest_high
        tya
@short: rol arithmetic_left
        dex
        bne @lower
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
