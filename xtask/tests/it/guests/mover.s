.segment "HEADER"
        .byte "NES", $1A, 2, 1, 0, 0

.segment "ZEROPAGE"
frames:  .res 1
xpos:    .res 1
presses: .res 1
pad:     .res 1
old_pad: .res 1
spare:   .res 1

.segment "CODE"
reset:  ldx #$FF
        txs
        bit $2002
@first: bit $2002
        bpl @first
@again: bit $2002
        bpl @again
        lda #0
        sta frames
        sta presses
        sta pad
        lda #100
        sta xpos
        lda #$80
        sta $2000
        lda #$08
        sta $2001
idle:   jmp idle

nmi:    inc frames
        jsr read_pad
        jsr move
        rti

read_pad:
        lda pad
        sta old_pad
        ldx #1
        stx $4016
        stx pad
        dex
        stx $4016
@bit:   lda $4016
        lsr a
        rol pad
        bcc @bit
        rts

move:   lda pad
        lsr a
        bcc @left
        inc xpos
@left:  lsr a
        bcc @fire
        dec xpos
@fire:  lda old_pad
        eor #$FF
        and pad
        bpl @done
        inc presses
@done:  rts ; end of move

never:  rts

.segment "VECTORS"
        .word nmi, reset, reset
