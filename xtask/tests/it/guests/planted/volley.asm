; Fire on the joystick sends a shot that lives for 40 frames, and each of the eight costs time.
        org 32768
start:  halt
        in a,(31)
        ld hl,held
        ld c,(hl)
        ld (hl),a
        xor c
        and (hl)
        and 16
        ld c,a                  ; not 0 while a shot is still to be sent
        ld hl,shots
        ld b,8
shot:   ld a,(hl)
        or a
        jr nz,fly
        or c
        jr z,next
        ld c,0
        ld (hl),41
fly:    dec (hl)
        call draw
next:   inc hl
        djnz shot
        jr start

draw:   push hl
        push bc
        ld a,(hl)
        ld hl,$4000
        ld b,100
stripe: ld (hl),a
        inc l
        djnz stripe
        pop bc
        pop hl
        ret

held:   defb 0
shots:  defs 8
        end start
