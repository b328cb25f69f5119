; Switches MMC1's pattern bank in the middle of each picture.
MAPPER = 1
main:   lda #$11
        ldx #$80
        jsr write
        jsr show
@idle:  jmp @idle
nmi:    inc $00
        lda #0
        ldx #$A0
        jsr write
        ldy #8
@delay: dex
        bne @delay
        dey
        bne @delay
        lda #1
        ldx #$A0
        jsr write
        rti
; Shifts A into the register whose page is X.
write:  stx $03
        ldx #5
        ldy #0
@bit:   sta ($02),y
        lsr a
        dex
        bne @bit
        rts
