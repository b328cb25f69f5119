; What the test programs share: a header, the usual start-up, and a scene to draw.

.segment "HEADER"
        .byte "NES", $1A, 2, 1, MAPPER * 16 + 1, 0

.segment "VECTORS"
        .word nmi, reset, irq

.segment "CODE"
reset:  sei
        ldx #$FF
        txs
        inx
        stx $2000
        stx $2001
        bit $2002
@first: bit $2002
        bpl @first
@clear: lda #0
        sta $00,x
        lda #$FF
        sta $0200,x
        inx
        bne @clear
@second:
        bit $2002
        bpl @second
        jmp main

; Fills the palette and both nametables, and shows them with NMI on, from the next VBlank.
show:   lda #$3F
        sta $2006
        ldx #0
        stx $2006
@colour:
        stx $2007
        inx
        cpx #32
        bne @colour
        lda #$20
        sta $2006
        ldx #0
        stx $2006
        ldy #8
@tile:  stx $2007
        inx
        bne @tile
        dey
        bne @tile
        bit $2002
@wait:  bit $2002
        bpl @wait
        stx $2005
        stx $2005
        lda #$1E
        sta $2001
        lda #$88
        sta $2000
        rts

; Folds A into the checksum at $FE, so that a value read at any time shows in RAM ever after.
note:   eor $FE
        asl a
        adc #0
        sta $FE
        adc $FF
        sta $FF
        rts
