; Multiplies 123 by 234 and writes the answer out in decimal, with two routines that
; targets/proofs-6502.toml proves for every input.

.segment "HEADER"
        .byte "NES", $1A, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

.segment "ZEROPAGE"
factor: .res 1
number: .res 2
digits: .res 5

.segment "CODE"
reset:  sei
        ldx #$FF
        txs
        lda #123
        ldx #234
        jsr multiply
        jsr to_decimal
finished:
        jmp finished

; Multiply two bytes.
; In: A, X.  Out: number = A * X.  Changes: A, X, factor.
;
; The product's low byte moves into `number` from above as the multiplier leaves it at the bottom.
multiply:
        stx factor
        lsr a
        sta number
        lda #0
        ldx #8
@bit:   bcc @shift
        clc
        adc factor
@shift: ror a
        ror number
        dex
        bne @bit
        sta number+1
        rts

; Write a number as five digits from 0 to 9, with leading zeros.
; In: number.  Out: digits.  Changes: A, X, Y, number.
;
; Each digit is how often its power of ten can be taken away.
to_decimal:
        ldx #0
@digit: lda #0
        sta digits,x
@take:  sec
        lda number
        sbc powers_low,x
        tay
        lda number+1
        sbc powers_high,x
        bcc @next
        sta number+1
        sty number
        inc digits,x
        bcs @take               ; always
@next:  inx
        cpx #4
        bne @digit
        lda number              ; what is left is the units
        sta digits+4
        rts

powers_low:     .byte <10000, <1000, <100, <10
powers_high:    .byte >10000, >1000, >100, >10

ignore: rti

.segment "VECTORS"
        .word ignore, reset, ignore

.segment "CHARS"
        .res 8192
