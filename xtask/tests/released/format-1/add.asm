; Stores each case's sum, then shows a 7.
        org 32768
start:  call $0daf              ; clear the screen
        ld hl,pairs
        ld de,sums
        ld c,pairs_count
next:   ld a,(hl)
        inc hl
        ld b,(hl)
        inc hl
        call add_bytes
        ld (de),a
        inc de
        dec c
        jr nz,next
        ld a,2
        call $1601              ; print on the upper screen
        ld a,'7'
        rst 16
hold:   jr hold

add_bytes:
        add a,b
        ret

        include "pairs.inc"
sums:   defs pairs_count
        end start
