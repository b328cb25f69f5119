; Adds up the bytes that were loaded with it, to show that all of them arrived.

        org 25000
start:  ld hl,0
        ld de,data
        ld bc,data_end - data
next:   ld a,(de)
        add a,l
        ld l,a
        adc a,h
        sub l
        ld h,a
        inc de
        dec bc
        ld a,b
        or c
        jr nz,next
        ld (sum),hl
hold:   jr hold

sum:    defw 0
data:   incbin "data.bin"
data_end:
        end start
