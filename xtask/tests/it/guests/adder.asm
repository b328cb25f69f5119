        org $8000
start:  di
        call $0daf              ; the ROM clears the screen
        ld hl,sums
        ld de,results
        ld b,sums_count
next:   ld a,(hl)
        inc hl
        ld c,(hl)
        inc hl
        call plus
        ld (de),a
        inc de
        djnz next
        ld hl,$3d00+8*('7'-32)
        ld de,$4000
        ld b,8
row:    ld a,(hl)
        ld (de),a
        inc hl
        inc d
        djnz row
        ld a,1
        ld (done),a
hold:   jr hold

plus:   add a,c
        ret

done:   defb 0
        include "sums.inc"
results: defs sums_count
        end start
