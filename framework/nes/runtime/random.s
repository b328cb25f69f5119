; SPDX-License-Identifier: MIT-0
; Random numbers. The seed steps through all 65,536 values, and each is scrambled into a different
; 16-bit number, so over a whole round every result comes equally often.

SEED_LOW  = 0                   ; the seed is a word in page zero, and X holds its address
SEED_HIGH = 1

.segment "BSS"
random_low:     .res 1
random_high:    .res 1
random_most:    .res 2
random_mask:    .res 1

.segment "CODE"
; Each round stirs one byte and mixes it into the other, which can be undone, so no two seeds give
; one result. The stirring was chosen by search, for the least relation between nearby draws.
; In: X.  Out: A = the low byte, random_high.
.proc random_bits
        lda SEED_LOW,x
        clc
        adc #241
        sta SEED_LOW,x
        adc SEED_HIGH,x
        sta SEED_HIGH,x

        asl a
        asl a
        sbc SEED_HIGH,x
        rol a
        eor SEED_LOW,x
        sta random_high

        asl a
        rol a
        adc random_high
        adc #195
        eor SEED_HIGH,x
        sta random_low

        lsr a
        adc random_low
        adc random_low
        adc random_low
        eor random_high
        sta random_high

        lsr a
        ror a
        adc random_high
        adc #148
        eor random_low
        rts
.endproc

; A draw that is too large is thrown away, since a remainder would favour the low numbers.
; In: X, Y = the number of choices.  Out: A = one of them, or 0 if there are none.  Changes: Y.
.proc random_byte
        tya
        beq @done
        dey
        tya
        jsr random_cover
@draw:  jsr random_bits
        and random_mask
        cmp random_most
        beq @done
        bcs @draw
@done:  rts
.endproc

; In: X, Y and A = the number of choices, low and high.  Out: A, random_high.  Changes: Y.
.proc random_word
        cmp #0
        bne @wide
        jsr random_byte
        ldy #0
        sty random_high
        rts
@wide:  cpy #1
        sbc #0
        dey
        sty random_most+1       ; the low byte, since random_cover takes the other place
        jsr random_cover
@draw:  jsr random_bits
        tay
        lda random_high
        and random_mask
        sta random_high
        lda random_most+1
        sty random_low
        cmp random_low
        lda random_most
        sbc random_high
        bcc @draw
        tya
        rts
.endproc

; In: A.  Out: random_most = A, and random_mask = the fewest low bits that can hold it.
.proc random_cover
        sta random_most
        lda #0
@test:  cmp random_most
        bcs @done
        sec
        rol a
        bne @test
@done:  sta random_mask
        rts
.endproc
