; The game remembers the last ten keys that the ROM saw, and gives 99 lives when they spell a word.
last_key        equ 23560
letters         equ 10

        org 32768
start:  halt
        ld hl,last_key
        ld a,(hl)
        or a
        jr z,start
        ld (hl),0
        ld hl,recent+1
        ld de,recent
        ld bc,letters-1
        ldir
        ld (de),a
        ld hl,recent
        ld de,secret
        ld b,letters
check:  ld a,(de)
        cp (hl)
        jr nz,start
        inc hl
        inc de
        djnz check
        ld a,99
        ld (lives),a
        jr start

secret: defm "bookkeeper"
recent: defs letters
lives:  defb 3
        end start
