; Counts frames.
.segment "HEADER"
        .byte "NES", $1A, 2, 1
.segment "ZEROPAGE"
frames: .res 1
.segment "CODE"
reset:  ldx #3
@warm:  bit $2002
        bpl @warm
        dex
        bne @warm
        stx frames
        lda #$80
        sta $2000
        lda #$08
        sta $2001
@idle:  jmp @idle
nmi:    inc frames
        rti
.segment "VECTORS"
        .word nmi, reset, reset
