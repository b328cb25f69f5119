; SPDX-License-Identifier: MIT-0
; A word as five decimal digits.

.segment "ZEROPAGE"
decimal_digits: .res 5          ; each 0 to 9, the ten thousands first
decimal_high:   .res 1

.segment "RODATA"
; What each bit of each digit is worth: 40000, 20000, 10000, 8000 and so on down to 10.
decimal_worth_low:
        .byte $40, $20, $10, $40, $A0, $D0, $E8, $20, $90, $C8, $64, $50, $28, $14, $0A
decimal_worth_high:
        .byte $9C, $4E, $27, $1F, $0F, $07, $03, $03, $01, $00, $00, $00, $00, $00, $00

.segment "CODE"
; Long division, a bit of a digit at a time. What is left at the end is the last digit.
; In: A = the low byte, Y = the high byte.  Out: decimal_digits.  Changes: A, X, Y, decimal_high.
.proc decimal_from_word
        sta decimal_digits+4
        sty decimal_high
        ldx #0
        ldy #0
        lda #%00100000          ; this bit falls out after the first digit's three bits
@digit: sta decimal_digits,x
@bit:   lda decimal_digits+4
        cmp decimal_worth_low,y
        lda decimal_high
        sbc decimal_worth_high,y
        bcc @next
        sta decimal_high
        lda decimal_digits+4
        sbc decimal_worth_low,y
        sta decimal_digits+4
        sec
@next:  iny
        rol decimal_digits,x
        bcc @bit
        lda #%00010000          ; and this one after four
        inx
        cpx #4
        bne @digit
        rts
.endproc
