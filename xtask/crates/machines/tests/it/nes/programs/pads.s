; Scrolls by the pad, and does enough work on some frames to lag.
main:   jsr show
@frame: lda $00
@wait:  cmp $00
        beq @wait
        ldx #1
        stx $4016
        dex
        stx $4016
        ldx #8
@read:  lda $4016
        lsr a
        ror $01
        dex
        bne @read
        lda $01
        and #15
        tay
@work:  inc $02
        dex
        bne @work
        dey
        bpl @work
        jmp @frame
nmi:    pha
        inc $00
        lda $01
        sta $2005
        sta $2005
        pla
        rti
