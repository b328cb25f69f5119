; Waits for VBlank with no NMI, so the wait races the flag, and odd frames shift the race.
main:   jsr show
        lda #0
        sta $2000
@wait:  lda $2002
        bpl @wait
        jsr note
        inc $00
        ldx $00
@vary:  dex
        bne @vary
        beq @wait
