; Typing a word of twelve letters, as the ROM reads them, gives 99 lives.
last_key        equ 23560

        org 32768
start:  halt
        ld hl,(clock)
        inc hl
        ld (clock),hl
        ld hl,last_key
        ld a,(hl)
        or a
        jr z,start
        ld (hl),0
        or 32
        ld hl,(next)
        cp (hl)
        inc hl
        jr z,right
        ld hl,secret
right:  ld (next),hl
        ld a,(hl)
        or a
        jr nz,start
        ld a,99
        ld (lives),a
        jr start

secret: defm "zebracrossin"
        defb 0
next:   defw secret
clock:  defw 0
lives:  defb 3
        end start
