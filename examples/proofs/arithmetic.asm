; Multiplies 123 by 234 and writes the answer out in decimal, with two routines that
; targets/proofs-z80.toml proves for every input.
        org $8000

start:  ld h,123
        ld e,234
        call multiply
        call to_decimal
hold:   jr hold

; Multiply two bytes.
; In: H, E.  Out: HL = H * E.  Changes: F, B, D.
;
; The product grows into HL from below as the multiplier leaves it at the top.
multiply:
        ld d,0
        ld l,d
        ld b,8
multiply_bit:
        add hl,hl
        jr nc,multiply_next
        add hl,de
multiply_next:
        djnz multiply_bit
        ret

; Write a number as five ASCII digits, with leading zeros.
; In: HL.  Out: digits.  Changes: AF, BC, DE, HL, IX.
;
; Each digit is how often its power of ten can be taken away.
to_decimal:
        ld ix,powers
        ld de,digits
to_decimal_digit:
        ld c,(ix+0)
        ld b,(ix+1)
        ld a,'0'-1
to_decimal_take:
        inc a
        add hl,bc
        jr c,to_decimal_take
        sbc hl,bc               ; that was once too often
        ld (de),a
        inc de
        inc ix
        inc ix
        inc c                   ; only -1 has $FF for its low byte
        jr nz,to_decimal_digit
        ret

powers: defw -10000,-1000,-100,-10,-1
digits: defs 5

        end start
